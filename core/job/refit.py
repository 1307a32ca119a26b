"""The job that refits a model."""

from pydantic import TypeAdapter, ValidationError

from narxis.core.errors import InvalidInput
from narxis.core.estimators.registry import AnyEstimator
from narxis.core.job.options import JobOptions
from narxis.core.model.kinds import kind_of
from narxis.core.schema.model import Model
from narxis.core.schema.treatments import Treatments

_ESTIMATOR = TypeAdapter[AnyEstimator](AnyEstimator)


def refit_options(model: Model, estimator: AnyEstimator | None = None) -> JobOptions:
    """A job that keeps the model's terms, preparation and, unless one is given, estimator."""
    try:
        if estimator is None and model.fitting:
            estimator = _ESTIMATOR.validate_python(model.fitting.estimator)
    except ValidationError:
        raise InvalidInput("The model's estimator is not valid. Name one.", "estimator") from None
    kept: dict[str, object] = {"test_fraction": 0.0}
    if model.preparation.filters:
        kept["filter"] = model.preparation.filter or "zero_phase"
    return JobOptions(
        inputs=model.inputs,
        outputs=model.outputs,
        preparation=model.preparation.model_copy(update=kept),
        candidates=kind_of(model).structure(),
        estimator=estimator,
        treatments=model.fitting.treatments if model.fitting else Treatments(),
    )
