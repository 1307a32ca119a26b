"""The job that refits a model."""

from narxis.core.errors import TooLarge
from narxis.core.job.options import JobOptions
from narxis.core.limits import MAX_TERMS
from narxis.core.schema.candidates import Candidates
from narxis.core.schema.model import Model


def refit_options(model: Model) -> JobOptions:
    """A job that keeps the model's terms and preparation, and estimates new coefficients."""
    terms = {
        equation.output: [term.name for term in equation.terms + equation.noise_terms]
        for equation in model.equations
    }
    if max(map(len, terms.values())) > MAX_TERMS:
        raise TooLarge(f"A refit takes at most {MAX_TERMS} terms, noise terms included.", "model")
    return JobOptions(
        inputs=model.inputs,
        outputs=model.outputs,
        preparation=model.preparation.model_copy(update={"test_fraction": 0.0}),
        candidates=Candidates(terms=terms),
    )
