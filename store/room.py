"""Whether a disk has room. Only new bytes tell: a full disk still lets old ones be overwritten."""

from pathlib import Path
from tempfile import TemporaryFile

from sqlalchemy import text

from narxis.store.database import Database
from narxis.store.errors import Unavailable

_PROBE_KILOBYTES = 1_024
"""Room for a usual job, and little enough to write at every check."""
_POSTGRES_DISK_FULL = "53100"
# PostgreSQL cannot be asked for its free space, but it spills these rows to a file by its tables.
_LITTLE_MEMORY = text("SET LOCAL work_mem = '64kB'")
_SPILL = text(
    f"SELECT count(*) FROM unnest(array_fill(repeat('x', 1024), ARRAY[{_PROBE_KILOBYTES}]))"
)


def folder_has_room(folder: Path) -> bool:
    try:
        with TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_PROBE_KILOBYTES * 1_024))
    except OSError:
        return False
    return True


def database_has_room(database: Database) -> bool:
    if database.is_sqlite:
        return folder_has_room(Path(database.engine.url.database or "").parent)
    try:
        with database.transaction() as connection:
            connection.execute(_LITTLE_MEMORY)
            connection.execute(_SPILL)
    except Unavailable as error:
        cause = getattr(error.__cause__, "orig", None)
        if getattr(cause, "sqlstate", None) != _POSTGRES_DISK_FULL:
            raise
        return False
    return True
