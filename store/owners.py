"""Each owner's account of stored bytes, whose row is also the owner's lock.

Every transaction begins by charging its owner, if only with nothing. One owner's transactions
therefore run one at a time, and none can deadlock with another.
"""

from sqlalchemy import Connection, bindparam, text, update

from narxis.store.database import Now
from narxis.store.errors import QuotaExceeded
from narxis.store.tables import owners

DEFAULT_OWNER = "default"

_CHARGE = text(
    "INSERT INTO owners (name, stored_bytes, served_at) VALUES (:owner, :size, 0) "
    "ON CONFLICT (name) DO UPDATE SET stored_bytes = owners.stored_bytes + excluded.stored_bytes "
    "RETURNING stored_bytes"
)
_SERVE = update(owners).where(owners.c.name == bindparam("holder")).values(served_at=Now())


def charge(connection: Connection, owner: str, size: int = 0, limit: int | None = None) -> None:
    """Add `size` bytes to the account and lock it."""
    stored = connection.scalar(_CHARGE, {"owner": owner, "size": size})
    if limit is not None and stored > limit:
        raise QuotaExceeded(
            f"This would bring your stored data to {stored:,} bytes, and the limit is {limit:,}. "
            "Delete datasets, jobs or models that you no longer need."
        )


def mark_served(connection: Connection, owner: str) -> None:
    """Send the owner to the back of the line."""
    connection.execute(_SERVE, {"holder": owner})
