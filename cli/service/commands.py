"""The commands that run and administer the service."""

from typing import Annotated

import typer

from narxis.cli.service import keys
from narxis.cli.service.keys import DataDir

app = typer.Typer()
app.add_typer(keys.app, name="keys")

Host = Annotated[str, typer.Option(help="Any address but loopback needs an API key.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]
Workers = Annotated[
    int | None,
    typer.Option(min=1, help="Long jobs at once; one more process is kept for short ones."),
]
Threads = Annotated[int | None, typer.Option(min=1, help="The most threads that one job uses.")]


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data_dir: DataDir = None,
    workers: Workers = None,
    threads: Threads = None,
) -> None:
    """Run the API and workers together, on SQLite and with no Redis."""
    from narxis.cli.service import processes, setup

    settings = setup.settings_for(data_dir=data_dir, workers=workers, threads=threads)
    raise typer.Exit(processes.run_embedded(settings, host, port))


@app.command()
def api(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the API alone, on NARXIS_DATABASE_URL and NARXIS_BROKER_URL."""
    from narxis.cli.service import processes, setup

    processes.run_api(setup.production_settings(), host, port)


@app.command()
def worker(workers: Workers = None, threads: Threads = None) -> None:
    """Run workers alone, on NARXIS_DATABASE_URL and NARXIS_BROKER_URL."""
    from narxis.cli.service import processes, setup

    settings = setup.production_settings(workers=workers, threads=threads)
    raise typer.Exit(processes.run_workers(settings))


@app.command()
def migrate(data_dir: DataDir = None) -> None:
    """Bring the database up to this release's schema."""
    from narxis.cli.service import setup

    setup.migrate(setup.settings_for(data_dir=data_dir))
    typer.echo("The database is up to date.")
