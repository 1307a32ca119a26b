"""Turn what a caller passes as data into the sources that HTTP takes."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from narxis.client.replies import Dataset
from narxis.client.tables import Columns, Table
from narxis.tables.sources.source import Source

_MOST_INLINE_VALUES = 20_000

Experiment = Table | Dataset | Source
Data = Experiment | list[Any] | tuple[Any, ...]
"""One experiment, or a list of them."""


class Sources:
    """The data of one request. `uploaded` lists the datasets that had to be stored for it."""

    def __init__(self, upload: Callable[[Table], Dataset]) -> None:
        self._upload = upload
        self.uploaded: list[str] = []

    def of(self, data: Data) -> object:
        if isinstance(data, list | tuple):
            return [self._source(experiment) for experiment in data]
        return self._source(data)

    def _source(self, data: Experiment) -> object:
        if isinstance(data, Source):
            return data
        if isinstance(data, str | PathLike | Dataset):
            return {"dataset": self._stored(data)}
        if isinstance(data, Mapping):
            if list(data) == ["columns"] and isinstance(data["columns"], Mapping):
                return self._source(data["columns"])
            if _is_source(data):
                return self._with_ids(data)
            if data and all(isinstance(value, str | PathLike | Dataset) for value in data.values()):
                return self._with_ids({"signals": data})
        columns = Columns.of(data)
        if columns.size <= _MOST_INLINE_VALUES:
            return {"columns": columns.as_lists(), "time": columns.time}
        return {"dataset": self._stored(data)}

    def _with_ids(self, source: Mapping[str, Any]) -> dict[str, Any]:
        """A source or signal with an id for each dataset. Under `dataset`, a string is one."""
        source = dict(source)
        if isinstance(source.get("dataset"), PathLike | Dataset):
            source["dataset"] = self._stored(source["dataset"])
        if isinstance(signals := source.get("signals"), Mapping):
            source["signals"] = {name: self._signal(one) for name, one in signals.items()}
        return source

    def _signal(self, signal: object) -> object:
        if isinstance(signal, str | PathLike | Dataset):
            return {"dataset": self._stored(signal)}
        return self._with_ids(signal) if isinstance(signal, Mapping) else signal

    def _stored(self, table: Table | Dataset) -> str:
        if isinstance(table, Dataset):
            return table.id
        self.uploaded.append(self._upload(table).id)
        return self.uploaded[-1]


def _is_source(data: Mapping[str, Any]) -> bool:
    """Whether a dict is a source and not columns, none of which is a dataset or a dict."""
    return isinstance(data.get("dataset"), str | PathLike | Dataset) or any(
        isinstance(data.get(key), Mapping) for key in ("columns", "signals")
    )
