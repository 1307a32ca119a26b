"""`narxis keys`: issue and revoke API keys."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from narxis.store.keys import Keys

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


def _owner_name(name: str) -> str:
    if not re.fullmatch(r"[\w.@-]{1,100}", name):
        raise typer.BadParameter("Use up to 100 letters, digits and the marks . @ _ -")
    return name


Owner = Annotated[
    str, typer.Argument(callback=_owner_name, help="Keys of one owner see the same things.")
]
DataDir = Annotated[
    Path | None, typer.Option(help="Where the database is kept.", show_default="narxis-data")
]


@contextmanager
def _keys(data_dir: Path | None) -> Iterator["Keys"]:
    from narxis.cli.service import setup
    from narxis.store.keys import Keys

    settings = setup.settings_for(data_dir=data_dir)
    if settings.database_url is None:
        typer.echo(f"Using the database in {settings.data_dir.resolve()}", err=True)
        setup.migrate(settings)
    with setup.refusals_end_the_command():
        yield Keys(setup.current_database(settings))


@app.command()
def create(owner: Owner, data_dir: DataDir = None) -> None:
    """Print a new key. From then on, every request needs one."""
    with _keys(data_dir) as keys:
        key_id, key = keys.create(owner)
    typer.echo(f"Key {key_id} of {owner}. It cannot be shown again.", err=True)
    typer.echo(key)


@app.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Show each key's id, owner, date and state."""
    with _keys(data_dir) as keys:
        for key_id, owner, created_at, revoked_at in keys.all():
            day = datetime.fromtimestamp(created_at, UTC).date()
            typer.echo(f"{key_id}\t{owner}\t{day}\t{'revoked' if revoked_at else 'active'}")


@app.command()
def revoke(key_id: str, data_dir: DataDir = None) -> None:
    """Stop a key from working, within a second. What its owner has stored stays."""
    with _keys(data_dir) as keys:
        keys.revoke(key_id)


@app.command()
def webhook_secret(owner: Owner) -> None:
    """Print the secret with which this owner verifies webhooks."""
    from narxis.cli.service import setup
    from narxis.store.webhooks import signing_key

    settings = setup.settings_for()
    if not settings.webhook_key:
        setup.refuse("Set NARXIS_WEBHOOK_SECRET as the service has it.")
    typer.echo(f"whsec_{base64.b64encode(signing_key(settings, owner)).decode()}")
