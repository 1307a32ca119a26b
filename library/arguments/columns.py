"""Arrays and data frames as named columns."""

import io
import re
import zipfile
from collections.abc import Mapping
from datetime import date
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from narxis.core.errors import InvalidInput
from narxis.tables.columns.axis import axes_among

if TYPE_CHECKING:
    import polars

# More signals than a plant has; with fewer rows still, the array lies on its side.
_SUSPECT_WIDTH = 20
_TEXT, _STAMPS, _NUMBERS = "U", "Mm", "iuf"
_LIKE_A_DATE = re.compile(r"\d+([-/:A-Z]|\.\d+\.)")
_NANOSECONDS = (np.dtype("M8[ns]"), np.dtype("m8[ns]"))


class DataFrame(Protocol):
    """A pandas or polars data frame."""

    @property
    def columns(self) -> Any: ...

    def __getitem__(self, name: Any, /) -> Any: ...


Table = str | PathLike[str] | Mapping[str, Any] | NDArray[Any] | DataFrame
Arrays = dict[str, NDArray[Any]]


class Columns(NamedTuple):
    """Equally long columns of float64, stamps or text."""

    values: Arrays
    axes: Arrays
    """What a pandas index tells of the time. It is needed to find the gaps."""
    named: bool
    """False for a plain array, whose columns are `c1`, `c2`, …."""

    @classmethod
    def of(cls, table: Any) -> "Columns":
        if isinstance(table, Columns):
            return table
        given, named = _split(table)
        is_frame = hasattr(table, "columns")
        values = {name: _checked(name, _array(column), is_frame) for name, column in given.items()}
        if len({column.size for column in values.values()}) > 1:
            sizes = ", ".join(f"{name!r} has {column.size}" for name, column in values.items())
            raise InvalidInput(f"Columns must have the same number of rows, but {sizes}.", "data")
        columns = cls(values, _time_index(table), named)
        if not columns.rows:
            raise InvalidInput("The data holds no rows.", "data")
        return columns

    @property
    def rows(self) -> int:
        return len(next(iter(self.values.values()), ()))

    @property
    def whole(self) -> Arrays:
        return self.axes | self.values

    @property
    def numeric(self) -> bool:
        """Stamps and text are left to the file reader, which knows the calendars."""
        return all(column.dtype.kind == "f" for column in self.whole.values())

    def renamed(self, names: list[str]) -> "Columns":
        return Columns(dict(zip(names, self.values.values(), strict=True)), self.axes, True)

    def as_frame(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.whole)

    def as_file(self) -> bytes:
        """npz, which is the quickest to read; or Parquet, which keeps text and nanoseconds."""
        buffer = io.BytesIO()
        if any(
            column.dtype.kind == _TEXT or column.dtype in _NANOSECONDS
            for column in self.whole.values()
        ):
            self.as_frame().write_parquet(buffer)
            return buffer.getvalue()
        # `numpy.savez` takes the names as keywords, and so reserves some.
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, column in self.whole.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, column)
        return buffer.getvalue()


def is_array(value: object) -> bool:
    """Whether it is an array or a series, or a flat list of numbers."""
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], int | float | np.number | None)
    return hasattr(value, "__array__") and not hasattr(value, "columns")


def _split(table: Any) -> tuple[dict[str, Any], bool]:
    """The columns, and whether their names are their own."""
    if isinstance(table, np.ndarray) and table.dtype.names:
        return {name: table[name] for name in table.dtype.names}, True
    if is_array(table):
        if isinstance(name := getattr(table, "name", None), str) and name:
            return {name: table}, True
        return _numbered(_array(table)), False
    names = table if isinstance(table, Mapping) else getattr(table, "columns", None)
    if names is None:
        raise InvalidInput(
            f"Data is a path, a dict of columns, an array or a data frame, but this is of type "
            f"{type(table).__name__}. A list holds several experiments.",
            "data",
        )
    return {str(name): table[name] for name in names}, True


def _numbered(array: NDArray[Any]) -> Arrays:
    if array.ndim == 2 and array.shape[1] > max(array.shape[0], _SUSPECT_WIDTH):
        raise InvalidInput(
            f"The array has {array.shape[0]} rows and {array.shape[1]} columns, and each column "
            "is taken as a signal. Pass its transpose.",
            "data",
        )
    columns = array.T if array.ndim == 2 else [array]
    return {f"c{number}": column for number, column in enumerate(columns, 1)}


def _time_index(table: Any) -> Arrays:
    """The levels of a pandas index that tell the time. A dict of series has that of its first."""
    owner = next(iter(table.values()), None) if isinstance(table, Mapping) else table
    index: Any = getattr(owner, "index", None)
    levels = {}
    for place, name in enumerate(getattr(index, "names", ())):
        level = index.get_level_values(place)
        if name is not None or level.dtype.kind not in _NUMBERS:
            label, values = "time" if name is None else str(name), _array(level)
            if _tells_time(label, values):
                levels[label] = _checked(label, values, may_be_text=True)
    return levels


def _tells_time(name: str, values: NDArray[Any]) -> bool:
    """Numbers do if they would as a column. Text that may be dates is for the reader to judge."""
    if values.dtype.kind in _NUMBERS:
        return bool(axes_among({name: values.astype(np.float64)}, {}))
    return values.dtype.kind in _STAMPS or any(_LIKE_A_DATE.match(str(v)) for v in values[:1])


def _array(column: Any) -> NDArray[Any]:
    if np.ma.isMaskedArray(column):
        return np.ma.filled(column.astype(np.float64), np.nan)
    # pandas would make objects of its periods, and of dates with a time zone.
    dtype: Any = getattr(column, "dtype", None)
    if hasattr(dtype, "freq"):
        return np.asarray(column.array.to_timestamp())
    array = np.asarray(column, f"M8[{dtype.unit}]" if hasattr(dtype, "tz") else None)
    is_dates = array.dtype == object and array.size and isinstance(array.flat[0], date)
    return array.astype("datetime64[us]") if is_dates else array


def _checked(name: str, column: NDArray[Any], may_be_text: bool) -> NDArray[Any]:
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1 or column.dtype.kind == "c":
        raise InvalidInput(f"Column {name!r} must be one series of real numbers.", "data")
    if column.dtype.kind in _STAMPS:
        rounded = column.astype(f"{column.dtype.kind}8[us]", copy=False)
        finer = column.dtype in _NANOSECONDS and not np.array_equal(rounded, column, equal_nan=True)
        return column if finer else rounded
    try:
        numbers = np.asarray(column, np.float64)
    except (TypeError, ValueError) as error:
        if may_be_text:
            return np.char.replace(column.astype(str), "<NA>", "")
        raise InvalidInput(f"Column {name!r} is not numeric: {error}", "data") from None
    if (infinite := np.isinf(numbers)).any():
        raise InvalidInput(f"Column {name!r} is infinite at row {infinite.argmax()}.", "data")
    return numbers
