"""The job that refits a model."""

from narxis.core.job.options import JobOptions
from narxis.core.model.kinds import kind_of
from narxis.core.schema.model import Model


def refit_options(model: Model) -> JobOptions:
    """A job that keeps the model's terms and preparation, and estimates new coefficients."""
    return JobOptions(
        inputs=model.inputs,
        outputs=model.outputs,
        preparation=model.preparation.model_copy(update={"test_fraction": 0.0}),
        candidates=kind_of(model).structure(),
    )
