"""Find the signals in a MATLAB file of any version: in arrays, structs, tables and objects."""

import math
import os
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from matio import load_from_mat, whosmat
from scipy.sparse import issparse

from narxis.tables.binary.converters import Conversion, Details
from narxis.tables.binary.hdf5 import require_whole_and_small
from narxis.tables.binary.matlab_series import (
    fields_of,
    iddata_signals,
    logged_signals,
    table_signals,
    text_of,
    timeseries_signals,
)
from narxis.tables.binary.variables import Contents, Variable
from narxis.tables.limits import MAX_CELLS, MAX_DECOMPRESSED_BYTES, require_at_most

_PLAIN_CLASSES = ("double", "single", "int", "uint", "logical", "complex")
_HEADER_BYTES, _COMPRESSED = 128, 15
# Enough of a zlib stream for its code tables and the first tag.
_START_BYTES = 1024
_REMEDY = "save its signals as plain vectors, a timeseries or a timetable"
# A longer list is data that was not put in a matrix, rather than a list of signals.
_MOST_ELEMENTS = 200
# MathWorks does not publish how its classes are saved, and changes it.
_UNEXPECTED_FORM = (AttributeError, IndexError, KeyError, TypeError, ValueError)


def convert(conversion: Conversion) -> Details:
    if h5py.is_hdf5(conversion.source):
        with h5py.File(conversion.source) as file:
            require_whole_and_small(file)
    else:
        size = _unpacked_size(Path(conversion.source))
        require_at_most(size, MAX_DECOMPRESSED_BYTES, "bytes when decompressed")
    listed = whosmat(conversion.source)
    sizes = (math.prod(shape) for shape, kind in listed.values() if kind != "sparse")
    require_at_most(sum(sizes), MAX_CELLS, "values")
    search = _Search()
    warnings.simplefilter("ignore")
    for name, value in _loaded(conversion.source, listed, search.contents):
        search.contents.variables += search.variables(name, value)
    return search.contents.saved(conversion.plain)


def _unpacked_size(path: Path) -> int:
    """As the compressed variables declare it. A struct's shape does not show what it holds."""
    total = 0
    with path.open("rb") as file, suppress(struct.error, zlib.error):
        order = {b"IM": "<", b"MI": ">"}.get(file.read(_HEADER_BYTES)[-2:])
        while order:
            kind, size = struct.unpack(f"{order}II", file.read(8))
            start = file.read(min(size, _START_BYTES))
            if kind == _COMPRESSED:
                total += struct.unpack(f"{order}II", zlib.decompressobj().decompress(start, 8))[1]
            file.seek(size - len(start), os.SEEK_CUR)
    return total


def _loaded(
    source: str, listed: dict[str, tuple[Any, str]], contents: Contents
) -> Iterator[tuple[str, Any]]:
    """An object that the library cannot decode costs only itself."""
    try:
        variables = load_from_mat(source, add_table_attrs=True)
    except (MemoryError, OSError):
        raise
    except Exception:
        variables = {}
        for name, (_, kind) in listed.items():
            try:
                variables |= load_from_mat(source, variable_names=[name], add_table_attrs=True)
            except Exception as error:
                if isinstance(error, MemoryError) or kind.startswith(_PLAIN_CLASSES):
                    raise
                contents.unread[name] = _unreadable(kind)
    return (item for item in variables.items() if not item[0].startswith("__"))


def _unreadable(kind: str) -> str:
    return f"is a MATLAB {kind}, which is not read; {_REMEDY}"


class _Search:
    def __init__(self) -> None:
        self.contents = Contents()
        self._open_objects: set[int] = set()

    def variables(self, name: str, value: Any, in_object: bool = False) -> list[Variable]:
        """Inside an object only series count: its other properties are its own business."""
        if id(value) in self._open_objects:
            return []
        self._open_objects.add(id(value))
        found = self._variables(name, value, in_object)
        self._open_objects.remove(id(value))
        return found

    def _variables(self, name: str, value: Any, in_object: bool) -> list[Variable]:
        kind = getattr(value, "classname", None)
        if isinstance(value, pd.DataFrame):
            return list(table_signals(name, value))
        if isinstance(value, np.ndarray) and value.dtype.hasobject and value.size > 1:
            return self._elements(name, value, in_object)
        if isinstance(value, np.ndarray) and value.dtype == object and value.size:
            return self.variables(name, value.item(), in_object)
        if kind:
            return self._object(name, kind, fields_of(value), in_object)
        if fields := fields_of(value):
            return self._struct(name, fields, in_object)
        if in_object:
            return []
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufcMm":
            return [Variable(name, value)]
        sparse = "is sparse; save full() of it"
        self.contents.unread[name] = sparse if issparse(value) else "is not numeric"
        return []

    def _elements(self, name: str, array: Any, in_object: bool) -> list[Variable]:
        """Of a cell or struct array: by their own names, or else numbered."""
        found: list[Variable] = []
        elements = array.ravel() if array.size <= _MOST_ELEMENTS else []
        for number, element in enumerate(elements, 1):
            label = text_of(fields_of(element).get("Name"))
            taken = any(variable.name.startswith(f"{name}.{label}") for variable in found)
            own = f"{name}.{label}" if label and not taken else f"{name}{number}"
            # Arrays in a cell are as often parameters as signals, and are left alone.
            found += self.variables(own, element, in_object or not array.dtype.names)
        if not found and not in_object:
            self.contents.unread[name] = "is an array of cells or structs with no signal"
        return found

    def _struct(self, name: str, fields: dict[str, Any], in_object: bool) -> list[Variable]:
        with suppress(*_UNEXPECTED_FORM):
            if logged := list(logged_signals(name, fields)):
                return logged
        return [
            variable
            for field, inner in fields.items()
            for variable in self.variables(f"{name}.{field}", inner, in_object)
        ]

    def _object(
        self, name: str, kind: str, fields: dict[str, Any], in_object: bool
    ) -> list[Variable]:
        try:
            if kind == "iddata":
                found = list(iddata_signals(name, fields))
            elif kind == "timeseries":
                found = list(timeseries_signals(name, fields))
            elif kind == "Simulink.SimulationOutput":
                logged = self.variables(name, fields["Data"])
                found = [replace(variable, record=name) for variable in logged]
            else:
                found = [v for inner in fields.values() for v in self.variables(name, inner, True)]
        except _UNEXPECTED_FORM:
            found = []
        if not found and not in_object:
            self.contents.unread[name] = _unreadable(f"{kind} object")
        return found
