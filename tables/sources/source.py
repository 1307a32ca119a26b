"""Where a job's or a prediction's data comes from."""

from typing import Annotated, Any, Self

from pydantic import (
    Discriminator,
    Field,
    StrictFloat,
    StrictInt,
    StringConstraints,
    Tag,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic_core import ValidationError

from narxis.core.schema.base import Options, SignalName
from narxis.tables.limits import MAX_COLUMNS, MAX_EXPERIMENTS, MAX_ROWS

DatasetId = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=r"^[\w-]+$")]
Samples = Annotated[list[StrictFloat | None], Field(min_length=1, fail_fast=True)]
_Row = Annotated[StrictInt, Field(ge=0, le=2**53)]
_Width = Field(min_length=1, max_length=MAX_COLUMNS)


class Signal(Options):
    """One column of a stored dataset."""

    dataset: DatasetId
    column: SignalName | None = None
    """May be left out where the dataset holds one signal."""


class Source(Options):
    """One experiment: exactly one of `dataset`, `columns` and `signals`."""

    dataset: DatasetId | None = None
    """The id of a stored dataset."""
    columns: Annotated[dict[SignalName, Samples], _Width] | None = None
    """Equally long lists of numbers. Null is a missing sample."""
    signals: Annotated[dict[SignalName, Signal], _Width] | None = None
    """Columns of stored datasets, side by side under new names."""
    start: _Row = 0
    """The first row to use, counted from 0."""
    stop: _Row | None = None
    """The row to stop before."""
    step: Annotated[StrictInt, Field(ge=1, le=MAX_ROWS)] | None = None
    """Take every `step`-th row. Left out, it is 1, or the step that the model was trained with."""
    experiment: SignalName | None = None
    """A numeric column whose value changes where a new experiment starts."""
    time: SignalName | None = None
    """The time column, or `none`. Left out, it is the one that was recognised."""

    @field_validator("columns")
    @classmethod
    def _equally_long(cls, columns: dict[str, Samples] | None) -> dict[str, Samples] | None:
        lengths = {len(values): name for name, values in (columns or {}).items()}
        if len(lengths) > 1:
            found = ", ".join(f"{name!r} has {rows}" for rows, name in list(lengths.items())[:5])
            raise ValueError(f"Columns must have the same number of rows, but {found}.")
        return columns

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if [self.dataset, self.columns, self.signals].count(None) != 2:
            raise ValueError("Give exactly one of 'dataset', 'columns' and 'signals'.")
        return self


def _without_tags(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    """Locate errors as `data.0.step`, without the name of the union's branch."""
    try:
        return handler(value)
    except ValidationError as error:
        details: Any = [{**detail, "loc": detail["loc"][1:]} for detail in error.errors()]
        raise ValidationError.from_exception_data(error.title, details) from None


Data = Annotated[
    Annotated[Source, Tag("source")]
    | Annotated[list[Source], Field(min_length=1, max_length=MAX_EXPERIMENTS), Tag("list")],
    Discriminator(lambda value: "list" if isinstance(value, list) else "source"),
    WrapValidator(_without_tags),
]
"""A source, or a list of them for several experiments."""


def sources_of(data: Data | None) -> list[Source]:
    return data if isinstance(data, list) else [data] if data else []


def dataset_ids(data: Data | None) -> list[str]:
    """The stored datasets that `data` reads, each as often as it is named."""
    ids = (
        part.dataset
        for source in sources_of(data)
        for part in (source.signals.values() if source.signals else [source])
    )
    return list(filter(None, ids))
