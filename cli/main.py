"""The `narxis` command. Commands import what they need when they run, so that help is instant."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from narxis.cli.modelling import commands as modelling
from narxis.cli.service import commands as service
from narxis.cli.service import jobs

app = typer.Typer(
    help="Turn measured input/output records into NARX and NARMAX equations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(modelling.app)
app.add_typer(jobs.app, name="jobs")
app.add_typer(service.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"narxis {version('narxis')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


def main() -> None:
    if sys.argv[1:2] in (["identify"], ["predict"], ["export"]):
        # These load many objects and free none, and the collector would keep walking them.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    app()


if __name__ == "__main__":
    main()
