"""Find the signals in an HDF5 file, by the conventions for attributes that netCDF set."""

import math
from contextlib import suppress
from pathlib import PurePosixPath
from posixpath import commonpath, dirname
from typing import Any

import h5py
import numpy as np

from narxis.core.errors import InvalidInput
from narxis.tables.binary.converters import Conversion, Details
from narxis.tables.binary.variables import Array, Contents, Even, Variable
from narxis.tables.columns.settings import Setting, declared_periods
from narxis.tables.limits import MAX_CELLS, MAX_COLUMNS, MAX_DECOMPRESSED_BYTES, require_at_most


def convert(conversion: Conversion) -> Details:
    contents = Contents()
    with h5py.File(conversion.source) as file:
        datasets = require_whole_and_small(file)
        require_at_most(len(datasets), MAX_COLUMNS, "arrays")
        if any("pandas_type" in dataset.parent.attrs for dataset in datasets.values()):
            raise InvalidInput(
                "The file is pandas' own store, which keeps its columns in blocks and pickles. "
                "Save the frame with to_parquet or to_csv."
            )
        shared = commonpath([dirname(path) for path in datasets] or [""])

        def named(path: str) -> str:
            return path.removeprefix(shared).lstrip("/").replace("/", ".")

        groups = {str(parent) for path in datasets for parent in PurePosixPath(path).parents}
        for group in sorted(groups):
            place = named(group) if group.startswith(shared) else ""
            stated = _attributes(file[group]).items()
            contents.settings += [(f"{place}.{key}".lstrip("."), value) for key, value in stated]
        for path, dataset in datasets.items():
            name = named(path)
            if not _can_unpack(dataset):
                contents.unread[name] = "needs a filter that HDF5 does not ship; save it with gzip"
            elif (values := _values(dataset)) is None:
                contents.unread[name] = "is not numeric"
            else:
                contents.variables.append(_variable(name, values, dataset))
    return contents.saved(conversion.plain)


def require_whole_and_small(file: h5py.File) -> dict[str, h5py.Dataset]:
    """The file's datasets, by path. None is read before their declared sizes are checked."""
    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    stored = (path for path, link in links.items() if isinstance(link, h5py.HardLink))
    datasets = {path: item for path in stored if isinstance(item := file[path], h5py.Dataset)}
    # Following these would read other files of this machine.
    outside = [path for path, link in links.items() if isinstance(link, h5py.ExternalLink)]
    outside += [path for path, item in datasets.items() if item.external or item.is_virtual]
    for path in outside:
        raise InvalidInput(f"{path!r} is kept in another file. Save the data itself in this one.")
    sizes = [(math.prod(item.shape or (0,)), item.dtype) for item in datasets.values()]
    require_at_most(sum(size * len(kind.names or "1") for size, kind in sizes), MAX_CELLS, "values")
    unpacked = sum(size * kind.itemsize for size, kind in sizes)
    require_at_most(unpacked, MAX_DECOMPRESSED_BYTES, "bytes when decompressed")
    return datasets


def _can_unpack(dataset: h5py.Dataset) -> bool:
    plan = dataset.id.get_create_plist()
    return all(h5py.h5z.filter_avail(plan.get_filter(at)[0]) for at in range(plan.get_nfilters()))


def _values(dataset: h5py.Dataset) -> Array | None:
    # netCDF writes a dataset of zeros for a dimension that has no values.
    if dataset.shape is None or "not a netCDF variable" in _attributes(dataset).get("NAME", ""):
        return None
    if h5py.check_string_dtype(dataset.dtype):
        return np.array(dataset.asstr(errors="replace")[()], np.str_)
    plain = [name for name in dataset.dtype.names or () if not dataset.dtype[name].hasobject]
    values = np.asarray(dataset.fields(plain)[()] if plain else dataset[()])
    return None if values.dtype.hasobject else values


def _variable(name: str, values: Array, dataset: h5py.Dataset) -> Variable:
    own = _attributes(dataset)
    if values.dtype.kind in "iuf":
        values = _unpacked(values, own)
    unit = next((own[key] for key in own if key.lower() in ("unit", "units")), None)
    periods = declared_periods([Setting(key, [value]) for key, value in own.items()])
    if not periods or not values.ndim:
        return Variable(name, values, unit)
    rows_first = values.T if len(values) < values.shape[-1] else values
    return Variable(name, rows_first, unit, Even(0.0, periods[0].seconds))


def _unpacked(values: Array, attributes: dict[str, str]) -> Array:
    with suppress(ValueError):
        for mark in filter(None, map(attributes.get, ("_FillValue", "missing_value"))):
            values = np.where(values == np.array(float(mark), values.dtype), np.nan, values)
        if "scale_factor" in attributes or "add_offset" in attributes:
            scale, offset = attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
            values = values * float(scale) + float(offset)
    return values


def _attributes(holder: h5py.HLObject) -> dict[str, str]:
    """Those that are one number or one text."""
    found = {}
    for key in holder.attrs:
        # h5py has no conversion for some types that other writers use.
        with suppress(OSError, TypeError):
            if (value := np.asarray(holder.attrs[key])).size == 1:
                item = value.item()
                found[key] = item.decode(errors="replace") if isinstance(item, bytes) else str(item)
    return found
