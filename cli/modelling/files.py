"""The data files that a command names."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from narxis.cli.terminal.arguments import pair
from narxis.library.arguments.sources import Data
from narxis.tables.options import ReadOptions
from narxis.tables.sources.source import Source


class _Column(NamedTuple):
    path: Path
    name: str | None


_Experiment = Path | dict[str, _Column]


@dataclass(frozen=True)
class Files:
    """Experiments that are all read and sliced alike: whole files, or signals picked from them."""

    experiments: list[_Experiment]
    read: dict[str, Any]
    rows: dict[str, Any]

    @classmethod
    def of(cls, arguments: list[str], read: list[str] | None, **rows: Any) -> "Files":
        reading = ReadOptions.model_validate(dict(map(pair, read or [])))
        files = cls(_experiments(arguments), reading.model_dump(exclude_defaults=True), rows)
        for path in files.paths:
            path.open("rb").close()
        # Bad rows are refused before a long read or upload.
        Source(dataset="unread", **rows)
        return files

    @cached_property
    def paths(self) -> list[Path]:
        named = (
            [one] if isinstance(one, Path) else [column.path for column in one.values()]
            for one in self.experiments
        )
        return list(dict.fromkeys(path for paths in named for path in paths))

    @property
    def data(self) -> Data:
        def source(experiment: _Experiment) -> dict[str, Any]:
            if isinstance(experiment, Path):
                return {"dataset": experiment, **self.rows}
            signals = {
                name: {"dataset": path, "column": column}
                for name, (path, column) in experiment.items()
            }
            return {"signals": signals, **self.rows}

        sources = list(map(source, self.experiments))
        return sources if len(sources) > 1 else sources[0]

    def each(self) -> list["Files"]:
        return [replace(self, experiments=[experiment]) for experiment in self.experiments]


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
