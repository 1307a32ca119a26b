"""Files that were dropped together, stored side by side as one dataset."""

from collections import Counter
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import ValidationError

from narxis.api.dependencies import Owner, Services
from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.store.datasets import Dataset
from narxis.tables.options import NO_TIME, ReadOptions
from narxis.tables.sources.source import Source
from narxis.tables.table import Table

MAX_FILES = 50

router = APIRouter(prefix="/web")


@router.post("/joined", status_code=201)
async def join(
    dataset: Annotated[list[str], Query(min_length=2, max_length=MAX_FILES)],
    owner: Owner,
    services: Services,
) -> Dataset:
    def store() -> Dataset:
        parts = [services.datasets.get(owner, dataset_id) for dataset_id in dataset]
        record = services.datasets.record(owner, _source(parts), "dataset", None, None)
        notes = [f"{_name(part)}: {note}" for part in parts for note in part.reading.notes]
        filename = " + ".join(map(_name, parts))[:1_000]
        return services.datasets.add(owner, _table(record, parts[0], notes), filename)

    return await services.heavy(store)


def _name(part: Dataset) -> str:
    return part.filename or part.id


def _source(parts: list[Dataset]) -> Source:
    """Every signal. One whose name is in several files is named after its file."""
    columns = [[c.name for c in part.columns if c.role == "signal"] for part in parts]
    uses = Counter(name for names in columns for name in names)
    signals = {}
    for part, names in zip(parts, columns, strict=True):
        stem = PurePath(_name(part)).stem
        for column in names:
            name = column if uses[column] == 1 else stem if len(names) == 1 else f"{stem} {column}"
            if name in signals:
                raise InvalidInput(f"Two signals would be named {name!r}. Rename one file.")
            signals[name] = {"dataset": part.id, "column": column}
    try:
        return Source.model_validate({"signals": signals})
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise InvalidInput(f"The files' signals cannot be named together: {reason}.") from None


def _table(record: Record, first: Dataset, notes: list[str]) -> Table:
    # The readers are slow to import, and a start should not wait for them.
    import polars as pl

    from narxis.tables.columns.cells import Cells, Column
    from narxis.tables.columns.describe import table_of

    columns = [
        Column(name, pl.Series(values), record.units.get(name))
        for name, values in record.columns.items()
    ]
    axis = NO_TIME
    if record.time is not None:
        axis = "sample" if record.counted else "time"
        columns.insert(0, Column(axis, pl.Series(record.time)))
    period = None if axis == "time" else record.sample_period
    cells = Cells(columns, {"format": first.reading.format}, notes)
    return table_of(
        cells, ReadOptions(time=axis, sample_period=period, missing="none", grid="none")
    )
