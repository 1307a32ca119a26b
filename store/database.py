"""Connections to PostgreSQL or SQLite, and the little that differs between the two."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Double,
    Executable,
    Row,
    create_engine,
    event,
    exc,
    inspect,
    make_url,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from narxis.store.errors import Unavailable, UnfitDatabase

Rows = Sequence[Row[*tuple[Any, ...]]]
AnyRow = Row[*tuple[Any, ...]]

_OLDEST_SQLITE = (3, 35, 5)
"""RETURNING and DROP COLUMN came with 3.35.0, and until 3.35.5 the second could damage a table."""
_POSTGRES_CONNECT = {
    "client_encoding": "UTF8",
    "connect_timeout": 3,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}
# A process that freezes inside a transaction must not keep its locks. This is said each time,
# because behind a pooler the session's settings would fall to some other client.
_POSTGRES_BEGIN = (
    "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL lock_timeout = '20s'"
)
_SQLITE_SESSION = (
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
    "PRAGMA journal_size_limit = 67108864"
)


class Now(FunctionElement[float]):
    """The database's clock, so that no two machines have to agree on the time."""

    type = Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


class Unsynced(FunctionElement[bool]):
    """A condition that always holds, for the statements that `Database.unsynced_row` runs."""

    inherit_cache = True


@compiles(Unsynced, "postgresql")
def _postgres_unsynced(*_: Any, **__: Any) -> str:
    return "set_config('synchronous_commit', 'off', true) = 'off'"


@compiles(Unsynced, "sqlite")
def _sqlite_unsynced(*_: Any, **__: Any) -> str:
    return "1"


def _prepare_session(connection: Any, _: Any) -> None:
    if isinstance(connection, sqlite3.Connection):
        connection.executescript(_SQLITE_SESSION)
    elif _is_pooled(connection):
        # The next transaction may get another session, which has other prepared statements.
        connection.prepare_threshold = None


def _is_pooled(connection: Any) -> bool:
    """A pooler greets its clients with a process id of its own making."""
    [serving] = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.commit()
    return bool(serving != connection.info.backend_pid)


class Database:
    """A statement commits by itself, in one round trip, unless it is in a `transaction`."""

    def __init__(self, url: str | URL) -> None:
        address = make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        if self.is_sqlite and sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise UnfitDatabase(
                f"Narxis needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this "
                f"Python has {sqlite3.sqlite_version}. Use a newer Python, or PostgreSQL."
            )
        if address.drivername in ("postgres", "postgresql"):
            address = address.set(drivername="postgresql+psycopg")
        self.engine = create_engine(
            address,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            pool_size=10,
            max_overflow=10,
            pool_timeout=10,
            pool_use_lifo=True,
            connect_args={"timeout": 20} if self.is_sqlite else _POSTGRES_CONNECT,
        )
        event.listen(self.engine, "connect", _prepare_session)
        # SQLite's writers wait by sleeping and trying again; a lock hands over at once.
        self._one_writer: AbstractContextManager[Any] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            passing = isinstance(error, exc.OperationalError | exc.InternalError | exc.TimeoutError)
            if passing or getattr(error, "connection_invalidated", False):
                raise Unavailable(
                    "The database is down, busy or out of space. Try again shortly."
                ) from error
            raise

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commits on leaving. After an exception the pool rolls the connection back."""
        with self._one_writer, self.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else _POSTGRES_BEGIN)
            yield connection
            connection.exec_driver_sql("COMMIT")

    def rows(self, statement: Executable, **parameters: Any) -> Rows:
        with self.connect() as connection:
            result = connection.execute(statement, parameters)
            return result.all() if result.returns_rows else []

    def row(self, statement: Executable, **parameters: Any) -> AnyRow | None:
        return next(iter(self.rows(statement, **parameters)), None)

    def unsynced_row(self, statement: Executable, **parameters: Any) -> AnyRow | None:
        """A write that does not wait for the disk, because a power cut may safely undo it."""
        if not self.is_sqlite:
            return self.row(statement, **parameters)
        with self.connect() as connection:
            connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
            try:
                return connection.execute(statement, parameters).one_or_none()
            finally:
                connection.exec_driver_sql("PRAGMA synchronous = FULL")

    def revision(self) -> str | None:
        """The last migration applied."""
        with self.connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            found = connection.scalar(text("SELECT version_num FROM alembic_version"))
            return None if found is None else str(found)
