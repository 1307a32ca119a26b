"""What the service's commands check before they start, with a plain message when it fails."""

import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import typer
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError

from narxis.migrations.upgrade import upgrade
from narxis.store.database import Database
from narxis.store.errors import Refusal, Unavailable
from narxis.store.keys import Keys
from narxis.store.settings import Settings
from narxis.store.tables import SCHEMA_REVISION


def refuse(message: str) -> NoReturn:
    typer.echo(f"narxis: {message}", err=True)
    raise typer.Exit(1)


@contextmanager
def refusals_end_the_command() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        refuse(f"The database is unavailable: {getattr(error.__cause__, 'orig', error)}")
    except Refusal as error:
        refuse(str(error))
    except ArgumentError:
        refuse("NARXIS_DATABASE_URL must look like postgresql://user@host:5432/narxis.")


def settings_for(**options: Any) -> Settings:
    """The environment's settings, and over them the command's options that were given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        refuse("".join(f"NARXIS_{name}: ".upper() for name in first["loc"][:1]) + first["msg"])


def production_settings(**options: Any) -> Settings:
    settings = settings_for(**options)
    if not (settings.database_url and settings.broker_url):
        refuse("Set NARXIS_DATABASE_URL and NARXIS_BROKER_URL, or use `narxis serve`.")
    # A database that is down may come up later; one with another schema will not mend itself.
    with refusals_end_the_command(), suppress(Unavailable):
        current_database(settings).engine.dispose()
    return settings


def current_database(settings: Settings) -> Database:
    database = Database(settings.database)
    if (found := database.revision()) != SCHEMA_REVISION:
        refuse(
            f"This release needs schema {SCHEMA_REVISION}, and the database has {found or 'none'}. "
            "Run `narxis migrate`."
        )
    return database


def migrate(settings: Settings) -> None:
    if settings.database_url is None:
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The folder may be an old one that all can read. SQLite's other files take this mode.
            if not settings.database_file.exists():
                settings.database_file.touch(mode=0o600)
        except OSError as error:
            refuse(f"Cannot use {settings.data_dir} for the data: {error.strerror}.")
    with refusals_end_the_command():
        database = Database(settings.database)
        upgrade(database)
        database.engine.dispose()


def listen(settings: Settings, host: str, port: int) -> tuple[socket.socket, bool]:
    """The listening socket, and whether only this machine can reach it."""
    try:
        found = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda candidate: candidate[0] != socket.AF_INET)
        loopback = ipaddress.ip_address(address[0]).is_loopback
        if not loopback and not _has_keys(settings):
            refuse(f"Set NARXIS_API_KEY before listening on {host}, or anyone could get in.")
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        refuse(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --host or --port.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, loopback


def _has_keys(settings: Settings) -> bool:
    with refusals_end_the_command():
        return bool(settings.api_key) or Keys(Database(settings.database)).ever_issued()
