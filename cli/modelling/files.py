"""The data files that a command names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from narxis.cli.terminal.arguments import pair
from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.tables.options import ReadOptions
from narxis.tables.sources.source import Data, Source
from narxis.tables.table import Table

if TYPE_CHECKING:
    from narxis.client import Client, Dataset


class _Column(NamedTuple):
    path: Path
    name: str | None


_Experiment = Path | dict[str, _Column]


@dataclass(frozen=True)
class Files:
    """Experiments that are all read and sliced alike: whole files, or signals picked from them."""

    experiments: list[_Experiment]
    reading: ReadOptions
    rows: dict[str, Any]

    @classmethod
    def of(cls, arguments: list[str], read: list[str] | None, **rows: Any) -> "Files":
        reading = ReadOptions.model_validate(dict(map(pair, read or [])))
        files = cls(_experiments(arguments), reading, rows)
        for path in files.paths:
            path.open("rb").close()
        # Bad rows or names are refused before a long read or upload.
        files.data(dict.fromkeys(files.paths, "unread"))
        return files

    @cached_property
    def paths(self) -> list[Path]:
        named = (
            [one] if isinstance(one, Path) else [column.path for column in one.values()]
            for one in self.experiments
        )
        return list(dict.fromkeys(path for paths in named for path in paths))

    @cached_property
    def tables(self) -> dict[Path, Table]:
        from narxis.tables.read import read_table

        tables = {}
        for path in self.paths:
            try:
                tables[path] = read_table(path, path.name, self.reading)
            except InvalidInput as error:
                raise InvalidInput(error.message, str(path)) from None
        return tables

    def record(
        self, outputs: Sequence[str] | None, inputs: Sequence[str] | None, field: str = "data"
    ) -> Record:
        from narxis.tables.sources.resolve import resolve

        ids = {path: str(place) for place, path in enumerate(self.paths)}
        tables = {ids[path]: table for path, table in self.tables.items()}
        return resolve(self.data(ids), tables.__getitem__, field, outputs=outputs, inputs=inputs)

    def upload(self, client: "Client", path: Path) -> "Dataset":
        from narxis.client import Refused

        try:
            return client.upload(path, **self.reading.model_dump(exclude_defaults=True))
        except Refused as error:
            if error.status not in (413, 422):
                raise
            raise InvalidInput(error.detail, str(path)) from None

    def data(self, ids: Mapping[Path, str]) -> Data:
        """The sources, given the dataset that holds each file."""

        def source(experiment: _Experiment) -> Source:
            if isinstance(experiment, Path):
                return Source(dataset=ids[experiment], **self.rows)
            signals = {
                name: {"dataset": ids[path], "column": column}
                for name, (path, column) in experiment.items()
            }
            return Source.model_validate({"signals": signals, **self.rows})

        sources = list(map(source, self.experiments))
        return sources if len(sources) > 1 else sources[0]


def _experiments(arguments: list[str]) -> list[_Experiment]:
    """Neighbouring NAME=FILE arguments are one experiment, until a name comes again."""
    experiments: list[_Experiment] = []
    for argument in arguments:
        if "=" not in argument or Path(argument).exists():
            experiments.append(Path(argument))
            continue
        name, place = pair(argument)
        last = experiments[-1] if experiments else None
        if isinstance(last, dict) and name not in last:
            last[name] = _column(place)
        else:
            experiments.append({name: _column(place)})
    return experiments


def _column(place: str) -> _Column:
    """FILE or FILE:COLUMN, where either may hold colons of its own."""
    for at in (at for at, mark in enumerate(place) if mark == ":"):
        if Path(place[:at]).is_file():
            return _Column(Path(place[:at]), place[at + 1 :])
    return _Column(Path(place), None)
