"""Choose among a file's vectors and matrices, and make columns of them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from narxis.core.errors import InvalidInput
from narxis.tables.binary.variables import Array, Contents, Even, Variable
from narxis.tables.columns.axis import named_as_time, words_of
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.settings import Setting
from narxis.tables.columns.spelling import some
from narxis.tables.limits import require_size
from narxis.tables.options import NO_TIME, ReadOptions, listed

# Coefficients and settings are this many times shorter than signals. A second record is not.
_FAR_SHORTER = 10


def cells_of(contents: Contents, options: ReadOptions) -> Cells:
    cells = Cells([], notes=contents.notes)
    variables = _one_record(contents, options)
    vectors: list[Variable] = []
    for variable in variables:
        vectors += _vectors(variable, len(contents.variables) == 1, contents)
        require_size(0, len(vectors))
    vectors = _wanted(_with_sibling_clocks(vectors), contents, options)
    cells.notes += [
        f"{_label(name)} was left out: it {why}." for name, why in contents.unread.items()
    ]
    if any(vector.time is not None for vector in vectors):
        cells.columns, cells.period = _timed_columns(vectors, cells.notes, options)
    else:
        cells.columns = list(map(_column, _equally_long(vectors, cells.notes)))
    # A setting speaks for the signals beside and below it.
    paths = [vector.name.split(".") for vector in vectors]
    places = {".".join(path[:depth]) for path in paths for depth in range(len(path))}
    scalars = [(v.name, str(v.values.item())) for v in variables if v.values.size == 1]
    cells.settings = [
        Setting(name.rpartition(".")[2], [value])
        for name, value in [*scalars, *contents.settings]
        if _parent(name) in places
    ]
    return cells


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def _label(name: str) -> str:
    return repr(name) if name else "The array"


def _one_record(contents: Contents, options: ReadOptions) -> list[Variable]:
    """The variables of one experiment, named within it so that its model fits the others."""
    variables, wanted = contents.variables, listed(options.columns)
    records = list(dict.fromkeys(v.record for v in variables if v.record))
    if group := options.group:
        prefix = f"{group}."
        inside = [v for v in variables if v.name.startswith(prefix)]
        if not inside:
            groups = dict.fromkeys(records + [_parent(v.name) for v in variables if "." in v.name])
            raise InvalidInput(
                f"There is no group {group!r}. It has {some(groups) or 'none'}.", "group"
            )
        contents.settings = [(key.removeprefix(prefix), value) for key, value in contents.settings]
        unread = contents.unread.items()
        contents.unread = {n.removeprefix(prefix): why for n, why in unread if n.startswith(prefix)}
        constants = [v for v in variables if v.values.size == 1 and "." not in v.name]
        return [replace(v, name=v.name.removeprefix(prefix)) for v in inside] + constants
    names = {variable.name for variable in variables}
    if not records or any(name in names or name.rstrip("0123456789") in names for name in wanted):
        return variables
    if len(records) > 1:
        raise InvalidInput(
            f"The file holds several records: {some(records, 50)}. Choose one with the option "
            f"'group', such as group={records[0]}, or name signals of several with 'columns'.",
            "group",
        )
    short = [replace(v, name=v.name.removeprefix(f"{records[0]}.")) for v in variables]
    return short if len({variable.name for variable in short}) == len(names) else variables


def _vectors(variable: Variable, alone: bool, contents: Contents) -> Iterator[Variable]:
    name, array = variable.name, variable.values
    if array.dtype.names:
        for field in array.dtype.names:
            inner = replace(
                variable,
                name=field if alone or not name else f"{name}.{field}",
                values=array[field],
            )
            yield from _vectors(inner, False, contents)
        return
    timed = variable.time is not None
    array = array.reshape(len(array), -1) if timed and array.size else array.squeeze()
    array = array[:, 0] if timed and array.shape[1:] == (1,) else array
    if array.dtype.kind == "c":
        contents.unread[name] = "is complex; save its real and imaginary parts apart"
    elif array.size == 1 and not timed:
        contents.unread[name] = f"is one value, {some([array.item()])}"
    elif array.dtype.kind == "U" and array.ndim == 1 and array.size:
        yield replace(variable, values=array)
    elif array.dtype.kind not in "biufMm" or array.ndim > 2 or not array.size:
        contents.unread[name] = "is no numeric vector or matrix"
    elif array.ndim == 1:
        yield replace(variable, name="" if alone and name == "arr_0" else name, values=array)
    else:
        if array.shape[0] < array.shape[1] and not timed:
            wide = "is wider than it is long, so each of its rows is a signal"
            contents.notes.append(f"{_label(name)} {wide}.")
            array = array.T
        require_size(*array.shape)
        for at, column in enumerate(array.T, 1):
            yield replace(
                variable, name="" if alone and not timed else f"{name}{at}", values=column
            )


def _with_sibling_clocks(vectors: list[Variable]) -> list[Variable]:
    """Where several structs each hold a signal and its time, each signal has its own stamps."""
    structs: dict[str, list[Variable]] = defaultdict(list)
    for vector in vectors:
        if vector.time is None and _struct_of(vector):
            structs[_struct_of(vector)].append(vector)
    clocks, fields = {}, []
    for path, members in structs.items():
        own = {member.name.removeprefix(f"{path}."): member for member in members}
        time = next((own[n] for n in own if n != "T" and named_as_time(n)), None)
        if time and len(members) > 1 and {m.values.size for m in members} == {time.values.size}:
            clocks[path] = time
            fields.append({name.rstrip("0123456789") for name in own})
    # Structs with the same several signals are experiments, and share no clock.
    experiments = any(len(names) > 2 and fields.count(names) > 1 for names in fields)
    stamps = [clock.values for clock in clocks.values()]
    differ = any(not np.array_equal(stamps[0], other) for other in stamps[1:])
    if experiments or not (differ or any(vector.time is not None for vector in vectors)):
        return vectors
    return [
        replace(vector, time=_in_seconds(clock)) if clock else vector
        for vector in vectors
        if (clock := clocks.get(_struct_of(vector))) is not vector
    ]


def _struct_of(vector: Variable) -> str:
    """Simulink keeps the values one level below their time."""
    return _parent(vector.name).removesuffix(".signals")


def _in_seconds(clock: Variable) -> Array:
    seconds = words_of(clock.name.rpartition(".")[2], clock.unit)[1]
    return clock.values * seconds if seconds and clock.values.dtype.kind in "iuf" else clock.values


def _wanted(vectors: list[Variable], contents: Contents, options: ReadOptions) -> list[Variable]:
    wanted = {*listed(options.columns), options.time}
    for name in wanted.intersection(contents.unread):
        raise InvalidInput(f"{name!r} {contents.unread[str(name)]}.", "columns")
    if options.columns and not options.names and any(v.name in wanted for v in vectors):
        return [vector for vector in vectors if vector.name in wanted]
    return vectors


def _equally_long(vectors: list[Variable], notes: list[str]) -> list[Variable]:
    lengths = {vector.values.size for vector in vectors if vector.values.dtype.kind != "U"}
    rows = max(lengths, default=0)
    if any(rows // _FAR_SHORTER < length < rows for length in lengths):
        sizes = ", ".join(f"{v.name!r} has {v.values.size}" for v in vectors[:50])
        grouped = ", or their group with 'group'" * any("." in vector.name for vector in vectors)
        raise InvalidInput(
            f"The variables differ in length: {sizes}. Name those to keep with the option "
            f"'columns'{grouped}.",
            "columns",
        )
    if short := [vector.name for vector in vectors if vector.values.size != rows]:
        notes.append(f"Left out, because they do not have {rows} rows: {some(short)}.")
    return [vector for vector in vectors if vector.values.size == rows]


def _timed_columns(
    vectors: list[Variable], notes: list[str], options: ReadOptions
) -> tuple[list[Column], float | None]:
    """With a column for each clock, or with the one period that all share."""
    clocks: dict[object, tuple[str, Variable]] = {}
    taken = {vector.name for vector in vectors}
    free = (
        name
        for n in range(len(vectors) + 2)
        if (name := f"time {n + 1}" if n else "time") not in taken
    )
    for vector in vectors:
        if vector.time is not None and _clock_key(vector) not in clocks:
            clocks[_clock_key(vector)] = next(free), vector
    first = next(iter(clocks.values()))[1]
    columns, untimed = [], []
    for vector in vectors:
        if vector.time is not None:
            columns.append(replace(_column(vector), clock=clocks[_clock_key(vector)][0]))
        elif len(clocks) == 1 and vector.values.size == first.values.size:
            columns.append(replace(_column(vector), clock=clocks[_clock_key(first)][0]))
        else:
            untimed.append(vector.name)
    if untimed:
        notes.append(f"Left out, because they have no stamps as the others do: {some(untimed)}.")
    if len(clocks) == 1 or options.time == NO_TIME:
        columns = [replace(column, clock=None) for column in columns]
        if len({len(column.values) for column in columns}) > 1:
            raise InvalidInput("The signals differ in length, so their stamps are needed.", "time")
        if isinstance(first.time, Even) or options.time == NO_TIME:
            even = first.time if len(clocks) == 1 and isinstance(first.time, Even) else None
            return columns, even and even.period
    stamps = [Column(name, _series(_stamps(vector)), "s") for name, vector in clocks.values()]
    return stamps + columns, None


def _clock_key(vector: Variable) -> object:
    return (vector.time, vector.values.size) if isinstance(vector.time, Even) else id(vector.time)


def _stamps(vector: Variable) -> Array:
    if isinstance(vector.time, Even):
        return vector.time.start + vector.time.period * np.arange(vector.values.size)
    assert vector.time is not None
    return vector.time


def _column(vector: Variable) -> Column:
    return Column(vector.name, _series(vector.values), vector.unit)


def _series(values: Array) -> pl.Series:
    if values.dtype.kind == "U":
        return pl.Series(values)
    if values.dtype.kind == "m":
        return pl.Series(values.astype("m8[ns]"))
    if values.dtype.kind == "M":
        return pl.Series(values.astype("M8[us]"))
    return pl.Series(np.ascontiguousarray(values, np.float64))
