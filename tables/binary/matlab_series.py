"""The signals in MATLAB's containers for them, as `matio` hands those on."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from narxis.tables.binary.variables import Array, Even, Variable
from narxis.tables.columns.units import seconds_in

Fields = dict[str, Any]


def fields_of(value: Any) -> Fields:
    """Of an object or a single struct. Classes keep a property `Data` as `Data_`."""
    if isinstance(properties := getattr(value, "properties", None), dict):
        return {name.rstrip("_"): inner for name, inner in properties.items()}
    if isinstance(value, np.ndarray | np.void) and value.dtype.names and value.size == 1:
        element = value.ravel()[0]
        return {name: element[name] for name in value.dtype.names}
    return {}


def text_of(value: Any) -> str:
    while isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    return value.strip() if isinstance(value, str) else ""


def _items(value: Any) -> list[Any]:
    """The contents of a cell, or else the value alone."""
    listed = isinstance(value, np.ndarray) and value.dtype.kind in "OT"
    return list(value.ravel()) if listed else [value]


def _texts(value: Any, count: int) -> list[str]:
    return [*map(text_of, _items(value)), *[""] * count][:count]


def _seconds(unit: Any) -> float:
    if (seconds := seconds_in(text_of(unit) or "s")) is None:
        raise ValueError("an unknown unit of time")
    return seconds


def _rows_first(values: Array, rows: int) -> Array:
    """A matrix signal has time last, and its elements are counted down the columns."""
    if values.ndim > 2 and values.shape[-1] == rows:
        return values.T.reshape(rows, -1)
    if len(values) != rows:
        values = values.T
    if len(values) != rows or values.dtype.hasobject or not values.size:
        raise ValueError("not one value for each stamp")
    return values


def iddata_signals(name: str, fields: Fields) -> Iterator[Variable]:
    """Each experiment is a record. Data in the frequency domain has no signals."""
    if text_of(fields.get("Domain")).lower().startswith("freq"):
        return
    scale, count = _seconds(fields.get("TimeUnit")), len(_items(fields["OutputData"]))
    for at, experiment in enumerate(_texts(fields.get("ExperimentName"), count)):
        record = f"{name}.{experiment or at + 1}" if count > 1 else name
        period = _items(fields["Ts"])[at]
        time: Array | Even
        if period.size:
            time = Even(0.0, float(period.item()) * scale)
        else:
            time = _items(fields["SamplingInstants"])[at].ravel() * scale
        for side, letter in (("Input", "u"), ("Output", "y")):
            matrix = _items(fields[f"{side}Data"])[at]
            names, units = (
                _texts(fields.get(side + key), matrix.shape[1]) for key in ("Name", "Unit")
            )
            for number, values in enumerate(matrix.T if matrix.size else []):
                signal = names[number] or f"{letter}{number + 1}"
                yield Variable(f"{record}.{signal}", values, units[number], time, record)


def timeseries_signals(name: str, fields: Fields) -> Iterator[Variable]:
    clock = fields_of(fields["TimeInfo"])
    scale = _seconds(clock.get("Units"))
    places = (clock.get("Time"), fields.get("Time"))
    stamps = next((place for place in places if place is not None and place.size), None)
    time: Array | Even
    if stamps is None:
        time = Even(*(float(clock[key].item()) * scale for key in ("Start", "Increment")))
    else:
        time = stamps.ravel() * scale
    rows = int(clock["Length"].item()) if stamps is None else stamps.size
    unit = fields_of(fields.get("DataInfo")).get("Units")
    unit = text_of(fields_of(unit).get("Name", unit))
    yield Variable(name, _rows_first(fields["Data"], rows), unit, time)


def logged_signals(name: str, fields: Fields) -> Iterator[Variable]:
    """Of Simulink's "structure with time". With one signal, it is a struct like any other."""
    signals, stamps = fields.get("signals"), fields.get("time")
    if not isinstance(signals, np.ndarray) or "values" not in (signals.dtype.names or ()):
        return
    if signals.size == 1:
        return
    time = stamps.ravel() if isinstance(stamps, np.ndarray) and stamps.size else None
    labels = [text_of(fields_of(signal).get("label")) for signal in signals.ravel()]
    for number, (signal, label) in enumerate(zip(signals.ravel(), labels, strict=True), 1):
        own = label if label and labels.count(label) == 1 else f"signals{number}.values"
        values = signal["values"] if time is None else _rows_first(signal["values"], time.size)
        yield Variable(f"{name}.{own}", values, time=time)


def table_signals(name: str, table: pd.DataFrame) -> Iterator[Variable]:
    """Of a table or a timetable."""
    time = table.index.to_numpy() if table.index.dtype.kind in "Mm" else None
    units = table.attrs.get("varUnits") or table.attrs.get("VariableUnits") or []
    # A variable of several columns has one unit, and the rest would then be out of step.
    units = units if len(units) == table.shape[1] else [None] * table.shape[1]
    for (column, series), unit in zip(table.items(), units, strict=True):
        values = series.to_numpy()
        if values.dtype.hasobject:
            values = np.array([text_of(cell) for cell in values], np.str_)
        yield Variable(f"{name}.{column}", values, unit, time, name)
