"""Limits on the size of data, checked before memory is spent on it."""

import errno

from narxis.core.errors import TooLarge

MAX_UPLOAD_BYTES = 2 * 2**30
MAX_DECOMPRESSED_BYTES = 2 * 2**30
MAX_ROWS = 50_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_LINE_BYTES = 2**20
MAX_JSON_VALUES = 60_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_EXPERIMENTS = 10_000
MAX_CONVERSION_SECONDS = 300
TRUSTED_EXPANSION = 20
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def conversion_memory(file_bytes: int) -> int:
    """The most that a reader in a process of its own may allocate."""
    return min(2**30 + 200 * file_bytes, 6 * 2**30)


def require_size(rows: int, columns: int, field: str | None = None) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "values"),
    ):
        require_at_most(count, limit, what, field)


def require_at_most(count: int, limit: int, what: str, field: str | None = None) -> None:
    if count > limit:
        raise TooLarge(
            f"The data has {count:,} {what}, and the limit is {limit:,}. Send less of it.", field
        )
