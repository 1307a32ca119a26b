"""Bring a database to the current schema."""

from pathlib import Path

from sqlalchemy import Connection

from narxis.store.database import Database
from narxis.store.errors import UnfitDatabase
from narxis.store.tables import SCHEMA_REVISION

_LOCK = "SELECT pg_advisory_xact_lock(hashtext('narxis.migrations'))"


class NewerDatabase(UnfitDatabase):
    """A later release wrote it, and this one might damage it."""


def _require_unicode(connection: Connection) -> None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    # SQL_ASCII keeps whatever bytes it is given.
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise UnfitDatabase(
            f"The database is in {encoding}, which cannot hold every name and equation. "
            "Create one with ENCODING 'UTF8', and restore a dump of this one into it."
        )


def upgrade(database: Database, revision: str = SCHEMA_REVISION) -> None:
    """All or nothing, and safe to run from several processes at once."""
    found = database.revision()
    if found == revision:
        return
    if found is not None and found > SCHEMA_REVISION:
        raise NewerDatabase(
            f"The database has schema {found}, and this release knows only {SCHEMA_REVISION}. "
            "Install the newer release."
        )
    # Alembic is slow to import, and most starts do not need it.
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with database.transaction() as connection:
        if not database.is_sqlite:
            _require_unicode(connection)
            connection.exec_driver_sql(_LOCK)
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
