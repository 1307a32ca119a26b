"""Read NumPy files, and make columns of named vectors and matrices."""

import math
import zipfile
from collections import Counter
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from narxis.core.errors import InvalidInput
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.spelling import some
from narxis.tables.limits import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_DECOMPRESSED_BYTES,
    require_at_most,
    require_size,
)
from narxis.tables.options import ReadOptions, listed

Array = NDArray[Any]


def read_npy(path: Path, options: ReadOptions) -> Cells:
    with path.open("rb") as file:
        _require_small(file, Counter())
    return _cells({"": np.load(path, allow_pickle=False)}, options)


def read_npz(path: Path, options: ReadOptions) -> Cells:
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
                arrays[member.removesuffix(".npy")] = npy.read_array(file, allow_pickle=False)
    return _cells(arrays, options)


def _require_small(file: IO[bytes], totals: Counter[str]) -> None:
    """Add the size that the array's header declares to `totals`, and check them."""
    if npy.read_magic(file) == (1, 0):
        shape, _, dtype = npy.read_array_header_1_0(file)
    else:
        # The header's own length comes first, and numpy reads that much before it objects.
        require_at_most(int.from_bytes(file.read(4), "little"), 2**20, "bytes of array header")
        file.seek(-4, 1)
        shape, _, dtype = npy.read_array_header_2_0(file)
    if dtype.hasobject:
        raise InvalidInput("Arrays of Python objects are not read. Save plain numeric arrays.")
    totals["cells"] += abs(math.prod(shape)) * len(dtype.names or "1")
    totals["bytes"] += abs(math.prod(shape)) * dtype.itemsize
    require_size(max(shape, default=1), 1)
    require_at_most(totals["cells"], MAX_CELLS, "values")
    require_at_most(totals["bytes"], MAX_DECOMPRESSED_BYTES, "bytes when decompressed")


def _cells(arrays: dict[str, Array], options: ReadOptions) -> Cells:
    cells = Cells([])
    vectors: list[tuple[str, Array]] = []
    for name, array in arrays.items():
        fields = {field: array[field] for field in array.dtype.names or ()} or {name: array}
        for label, values in fields.items():
            vectors += _vectors(
                label, values.squeeze(), len(arrays) == len(fields) == 1, cells.notes
            )
            require_size(0, len(vectors))
    wanted = {*listed(options.columns), options.time}
    if options.columns and not options.names and any(name in wanted for name, _ in vectors):
        vectors = [(name, values) for name, values in vectors if name in wanted]
    lengths = Counter(values.size for _, values in vectors)
    if len(lengths) > 1:
        rows = max(lengths)
        # Coefficients and settings are far shorter than signals. A second record is not.
        if any(rows // 10 < length < rows for length in lengths):
            sizes = ", ".join(f"{name!r} has {values.size}" for name, values in vectors[:50])
            raise InvalidInput(
                f"The variables differ in length: {sizes}. Name those to keep with the option "
                "'columns'.",
                "columns",
            )
        short = [name for name, values in vectors if values.size < rows]
        cells.notes.append(f"Left out, because they have fewer than {rows} rows: {some(short)}.")
        vectors = [(name, values) for name, values in vectors if values.size == rows]
    cells.columns = [Column(name, _series(values)) for name, values in vectors]
    return cells


def _vectors(name: str, array: Array, alone: bool, notes: list[str]) -> list[tuple[str, Array]]:
    label = repr(name) if name else "The array"
    if array.dtype.kind == "c":
        raise InvalidInput(f"{label} is complex. Save its real and imaginary parts apart.", name)
    if array.dtype.kind not in "biufMm" or array.ndim > 2 or array.size < 2:
        single = f"is one value, {some([array.item()])}" if array.size == 1 else None
        notes.append(f"{label} was left out: it {single or 'is no numeric vector or matrix'}.")
        return []
    if array.ndim == 1:
        return [("" if alone and name == "arr_0" else name, array)]
    if array.shape[0] < array.shape[1]:
        notes.append(f"{label} is wider than it is long, so each of its rows is a signal.")
        array = array.T
    require_size(*array.shape)
    return [("" if alone else f"{name}{at}", column) for at, column in enumerate(array.T, 1)]


def _series(values: Array) -> pl.Series:
    if values.dtype.kind in "Mm":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    return pl.Series(np.ascontiguousarray(values, np.float64))
