"""Read an uploaded file, whatever its format."""

import errno
import re
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

from narxis.core.errors import InvalidInput
from narxis.tables import limits
from narxis.tables.binary.arrays import read_npy, read_npz
from narxis.tables.binary.isolated import read_isolated
from narxis.tables.columns.cells import Cells
from narxis.tables.columns.describe import table_of
from narxis.tables.options import Format, ReadOptions
from narxis.tables.table import Table
from narxis.tables.text.content import in_utf8, unpacked
from narxis.tables.text.delimited import read_text
from narxis.tables.text.documents import read_json

__all__ = ["ReadOptions", "read_table"]

_SIGNATURES: dict[bytes, Format] = {
    b"\x93NUMPY": "npy",
    b"PAR1\x15": "parquet",
    b"MATLAB 5.0 MAT": "mat",
    b"MATLAB 7.3 MAT": "mat",
    b"\xd0\xcf\x11\xe0": "xls",
    b"\x89HDF\r\n": "hdf5",
    b"TDSm": "tdms",
}
# A header such as "[s],[V]" or a title such as "[Data]" also starts with a bracket.
_JSON = re.compile(rb'(?:(?://|```).*\n){0,20}\s*(?:\{\s*["}]|\[\s*(?:[\[\]{"]|-?[0-9]|null|NaN))')
_DAMAGE = (
    zipfile.BadZipFile,
    OSError,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    SyntaxError,
    TokenError,
    ValueError,
)


def read_table(
    path: Path, filename: str | None = None, options: ReadOptions | None = None
) -> Table:
    """The table in the file at `path`, or `InvalidInput`. The content tells the format."""
    options = options or ReadOptions()
    if not (size := path.stat().st_size):
        raise InvalidInput("The file is empty.")
    limits.require_at_most(size, limits.MAX_UPLOAD_BYTES, "bytes")
    try:
        cells = _cells(path, options.format or _binary_format(path, filename), options)
    except InvalidInput:
        raise
    except _DAMAGE as error:
        # A full disk is not the file's fault; a seek to an offset that it made up is.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise InvalidInput(f"The file is damaged or cut short: {str(error)[:200]}") from error
    return table_of(cells, options)


def _binary_format(path: Path, filename: str | None) -> Format | None:
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(b"PK\x03\x04"):
        return _archive_format(path)
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            return kind
    # MATLAB 4 files have no signature, and some .mat files are plain text.
    return "mat" if (filename or "").lower().endswith(".mat") and b"\0" in start else None


def _archive_format(path: Path) -> Format:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    size = sum(member.file_size for member in members)
    limits.require_at_most(size, limits.MAX_DECOMPRESSED_BYTES, "bytes when decompressed")
    names = [member.filename for member in members]
    if any(name.endswith(".npy") for name in names):
        return "npz"
    if any(name.startswith("xl/") or name == "content.xml" for name in names):
        return "xlsx"
    raise InvalidInput("A zip archive is not read. Send the table itself, or gzip it.")


def _cells(path: Path, kind: Format | None, options: ReadOptions) -> Cells:
    if kind in (None, "text", "json"):
        return _text_cells(path, kind, options)
    if kind == "npy":
        cells = read_npy(path, options)
    elif kind == "npz":
        cells = read_npz(path, options)
    else:
        cells = read_isolated(path, kind, options)
    cells.reading["format"] = kind
    return cells


def _text_cells(path: Path, kind: Format | None, options: ReadOptions) -> Cells:
    with path.open("rb") as file:
        compressed = file.read(2) == b"\x1f\x8b"
    data, encoding = in_utf8(unpacked(path, compressed), options.encoding)
    kind = kind or ("json" if _JSON.match(data) else "text")
    cells = read_json(data, options) if kind == "json" else read_text(data, options)
    cells.reading |= {"format": kind, "compressed": compressed, "encoding": encoding}
    return cells
