"""What is done to the data before a model sees it."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, model_validator

from narxis.core.schema.base import Options

Filter = Literal["hold", "low_pass", "zero_phase"]


class Preparation(Options):
    """Steps that are kept with the model and repeated by predict, in this order."""

    step: Annotated[StrictInt, Field(ge=1, le=10**9)] = 1
    """The `step` of the training source. Data that names none is thinned by it."""
    resample: Annotated[StrictFloat, Field(gt=0)] | None = None
    """Interpolate linearly to this period, in seconds. The stamps may then be irregular."""
    max_gap: Annotated[StrictFloat, Field(gt=0)] | None = None
    """The longest time that resampling bridges. Default: five typical steps of the data."""
    decimate: Annotated[StrictInt, Field(ge=1, le=100_000)] = 1
    """Keep every n-th sample."""
    anti_alias: StrictBool = True
    """Filter before the rate is lowered."""
    filter: Filter | None = None
    """`hold` averages each input over the period that it acts in, and `low_pass` filters every
    signal causally. Left out, it is `hold` where the inputs are held. `zero_phase` looks ahead."""
    test_fraction: Annotated[StrictFloat, Field(ge=0, lt=1)] = 0.0
    """The share of the rows, from the end, that is only scored. Predict does not repeat this."""

    @property
    def filters(self) -> bool:
        return self.anti_alias and bool(self.resample or self.decimate > 1)

    @model_validator(mode="after")
    def _gap_needs_resampling(self) -> Self:
        if self.max_gap and not self.resample:
            raise ValueError("'max_gap' applies only with 'resample'.")
        return self
