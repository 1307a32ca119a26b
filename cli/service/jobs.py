"""The commands for the jobs on a service."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from narxis.cli.terminal.arguments import Json, Server, pair
from narxis.cli.terminal.errors import one_line_errors, printable

if TYPE_CHECKING:
    from narxis.client import Client

app = typer.Typer()
JobId = Annotated[str, typer.Argument(metavar="ID")]


def _client(context: typer.Context, server: str | None) -> "Client":
    """`--server` may stand before or after the subcommand. It defaults to the local service."""
    from narxis.client import Client

    return context.with_resource(Client(context.obj or server, retries=1))


@app.callback(invoke_without_command=True)
def jobs(
    context: typer.Context,
    status: Annotated[str | None, typer.Option(help="Only jobs in this state.")] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Only jobs with this label.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 20,
    as_json: Json = False,
    server: Server = None,
) -> None:
    """List the jobs on a service, newest first; or show, cancel or delete one."""
    source = context.get_parameter_source("server")
    context.obj = server if source and source.name == "COMMANDLINE" else None
    if context.invoked_subcommand:
        return
    with one_line_errors():
        from pydantic_core import to_json

        from narxis.cli.terminal.display import show_jobs

        filters: dict[str, Any] = {"status": status, "labels": dict(map(pair, label or []))}
        listed = list(islice(_client(context, server).jobs(**filters), limit))
        if as_json:
            typer.echo(to_json(listed, indent=2))
        else:
            show_jobs(listed)


@app.command()
def show(
    context: typer.Context, job_id: JobId, as_json: Json = False, server: Server = None
) -> None:
    """Print a job's result, or its state if it has none."""
    with one_line_errors():
        from narxis.cli.terminal.display import show_jobs, show_result

        client = _client(context, server)
        job = client.job(job_id)
        result = client.result(job_id) if job.model_id else None
        if as_json:
            typer.echo((result or job).model_dump_json(indent=2).encode())
        elif result:
            show_result(result)
        else:
            show_jobs([job])
            if job.error:
                typer.echo(printable(job.error.message))


@app.command()
def cancel(context: typer.Context, job_id: JobId, server: Server = None) -> None:
    """Stop a job. It keeps its best model so far."""
    with one_line_errors():
        client = _client(context, server)
        job = client.job(client.cancel(job_id).id, wait=5)
        typer.echo(f"Job {job.id}: {job.status}")


@app.command()
def delete(context: typer.Context, job_id: JobId, server: Server = None) -> None:
    """Delete a job and its result."""
    with one_line_errors():
        _client(context, server).delete_job(job_id)
