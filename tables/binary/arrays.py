"""Read NumPy files."""

import math
import zipfile
from collections import Counter
from pathlib import Path
from typing import IO

from numpy.lib import format as npy

from narxis.core.errors import InvalidInput
from narxis.tables.binary.gathering import cells_of
from narxis.tables.binary.variables import Array, Contents, Variable
from narxis.tables.columns.cells import Cells
from narxis.tables.limits import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_DECOMPRESSED_BYTES,
    require_at_most,
    require_size,
)
from narxis.tables.options import ReadOptions

# The header names every field, and numpy's own limit is passed at a few hundred.
_LONGEST_HEADER = 2**19


def read_npy(path: Path, options: ReadOptions) -> Cells:
    with path.open("rb") as file:
        _require_small(file, Counter())
        file.seek(0)
        return _cells({"": _array(file)}, options)


def read_npz(path: Path, options: ReadOptions) -> Cells:
    return _cells(arrays_in(path), options)


def _cells(arrays: dict[str, Array], options: ReadOptions) -> Cells:
    # The fields of a structured array go by their own names.
    variables = [Variable("" if a.dtype.names else name, a) for name, a in arrays.items()]
    return cells_of(Contents(variables), options)


def arrays_in(path: Path) -> dict[str, Array]:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        require_at_most(len(members), MAX_COLUMNS, "arrays")
        totals: Counter[str] = Counter()
        for member in members:
            with archive.open(member) as file:
                _require_small(file, totals)
        for member in members:
            with archive.open(member) as file:
                arrays[member.removesuffix(".npy")] = _array(file)
    return arrays


def _array(file: IO[bytes]) -> Array:
    return npy.read_array(file, allow_pickle=False, max_header_size=_LONGEST_HEADER)


def _require_small(file: IO[bytes], totals: Counter[str]) -> None:
    """Add the size that the array's header declares to `totals`, and check them."""
    if npy.read_magic(file) == (1, 0):
        shape, _, dtype = npy.read_array_header_1_0(file, _LONGEST_HEADER)
    else:
        # The header's own length comes first, and numpy reads that much before it objects.
        length = int.from_bytes(file.read(4), "little")
        require_at_most(length, _LONGEST_HEADER, "bytes of array header")
        file.seek(-4, 1)
        shape, _, dtype = npy.read_array_header_2_0(file, _LONGEST_HEADER)
    if dtype.hasobject:
        raise InvalidInput("Arrays of Python objects are not read. Save plain numeric arrays.")
    totals["cells"] += abs(math.prod(shape)) * len(dtype.names or "1")
    totals["bytes"] += abs(math.prod(shape)) * dtype.itemsize
    require_size(max(shape, default=1), 1)
    require_at_most(totals["cells"], MAX_CELLS, "values")
    require_at_most(totals["bytes"], MAX_DECOMPRESSED_BYTES, "bytes when decompressed")
