"""Ways to overrule how a file is read."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from narxis.core.schema.base import Options, SignalName

Format = Literal["text", "json", "xlsx", "xls", "mat", "hdf5", "tdms", "npy", "npz", "parquet"]
_Short = Annotated[str, StringConstraints(min_length=1, max_length=200)]
_List = Annotated[str, StringConstraints(min_length=1, max_length=50_000)]

NO_TIME = NONE = "none"


class ReadOptions(Options):
    """Whatever is left out is told from the content."""

    format: Format | None = None
    """`text` is CSV, TSV or whitespace-separated."""
    encoding: _Short | None = None
    """Needed only for text that is not UTF-8, Windows-1252 or marked with a BOM."""
    delimiter: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark. The other mark may then group thousands."""
    skip_rows: Annotated[int, Field(ge=0, le=100_000)] = 0
    """Lines to pass over at the top."""
    header: bool | None = None
    """Whether the first row after `skip_rows` holds the column names."""
    blank_rows: Literal["skip", "missing"] | None = None
    """Whether an empty row amid the data is passed over or is a missing sample."""
    names: _List | None = None
    """Names for all the columns, separated by commas."""
    columns: _List | None = None
    """The columns or variables to keep, separated by commas."""
    missing: _List | None = None
    """More marks for a missing sample, separated by commas, such as `-999,ERR`.

    With `none` among them, no number is taken for such a mark unless it is listed or declared.
    """
    sheet: _Short | None = None
    """The worksheet, where several hold data."""
    group: _Short | None = None
    """The object, struct or group of a MATLAB, HDF5 or TDMS file, where several hold data."""
    tag: SignalName | None = None
    """In a long table, the column that names each row's signal, or `none`."""
    grid: Annotated[float, Field(gt=0)] | Literal["none"] | None = None
    """Seconds between the rows that signals with their own times are brought to, or `none`."""
    max_hold: Annotated[float, Field(gt=0)] | None = None
    """The longest time, in seconds, for which such a signal keeps its last value."""
    time: SignalName | None = None
    """The time column, or `none`."""
    time_format: _Short | None = None
    """The strftime pattern of the stamps, such as `%d/%m/%Y %H:%M`."""
    sample_period: Annotated[float, Field(gt=0)] | None = None
    """Seconds between rows, for a table with no time column."""


def listed(option: str | None) -> list[str]:
    return [item.strip() for item in option.split(",")] if option else []
