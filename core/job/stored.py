"""Fitted equations as a model to store, and how that model does on the job's data."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from narxis.core.assessment.expected_error import Outlook, outlooks
from narxis.core.assessment.intervals import error_growth, on_new_data
from narxis.core.assessment.scoring import Assessment, scored
from narxis.core.engine.equations import Equations
from narxis.core.engine.frame import Frame
from narxis.core.engine.taming import taming_of
from narxis.core.engine.terms import longest_lag
from narxis.core.engine.translation import factors_of
from narxis.core.estimators.base import Estimator
from narxis.core.estimators.simulation_error import SimulationError
from narxis.core.job.problem import Checked
from narxis.core.judging.horizon import LOST
from narxis.core.kernels.summaries import extremes
from narxis.core.model.narx.conversion import continuation_of
from narxis.core.model.narx.holding_out import without_each_block
from narxis.core.schema.model import Equation, ErrorGrowth, Fitting, Model, Term
from narxis.core.schema.notation import equation_text, term_text
from narxis.core.schema.treatments import OF_THE_SEARCH
from narxis.core.search.dynamics import Unseen
from narxis.core.search.task import Fit


class Assessed(NamedTuple):
    fits: list[Fit]
    model: Model
    training: Assessment
    test: Assessment | None
    outlooks: list[Outlook] | None


def assess(
    checked: Checked,
    fits: list[Fit],
    estimator: Estimator,
    unseen: Unseen | None = None,
    horizon: int | None = None,
) -> Assessed:
    """`unseen` and `horizon` are the search's, if it has them."""
    frame, treatments = checked.task.frame, checked.options.treatments
    outputs, inputs = frame.names[: frame.outputs], frame.names[frame.outputs :]
    if frame.samples != checked.training.rows:
        # Rows of rest were put in front for the fit, and are not the user's.
        frame = Frame.of(checked.training, outputs, inputs)
    max_lag = longest_lag(term for fit in fits for term in fit.design.terms)
    polynomials = [fit.design.polynomial(fit.estimate.coefficients) for fit in fits]
    taming = (
        None if treatments.continuation is False else taming_of(checked.task.frame, polynomials)
    )
    dynamics = Equations(frame, polynomials, taming)
    training = scored(frame, dynamics, max_lag)
    test = None
    if checked.test is not None:
        test = scored(Frame.of(checked.test, outputs, inputs), dynamics, max_lag)
    selected = checked.options.candidates.terms is None
    unseen = unseen or without_each_block(
        fits, isinstance(estimator, SimulationError), selected, taming is not None
    )
    ahead = (
        outlooks(training, unseen, _measure(training, horizon), checked.task.frame.integrating)
        if unseen and len(training.spans)
        else None
    )
    ranges = {
        name: extremes(series)[:2] for name, series in zip(frame.names, frame.series, strict=False)
    }
    growth = _growth(training, ahead, ranges, checked.task.facts.drifts)
    # A refit keeps the terms, so it keeps a pole at 1 exactly where this fit has one.
    treatments = treatments.model_copy(
        update={"integrator": _pinned(fits[0].design.frame), **dict.fromkeys(OF_THE_SEARCH)}
    )
    preparation = checked.options.preparation
    model = Model(
        format_version=2 if taming or preparation.step > 1 or preparation.filter else 1,
        inputs=inputs,
        outputs=outputs,
        max_lag=max_lag,
        equations=[_equation(fit, training, growth[fit.design.output]) for fit in fits],
        preparation=preparation,
        sample_period=checked.training.sample_period,
        ranges=ranges,
        units=checked.units,
        continuation=taming and continuation_of(taming, frame),
        fitting=Fitting(
            estimator=estimator.model_dump(mode="json", exclude={"chosen"}),
            warmup=max(fit.design.warmup for fit in fits),
            treatments=treatments,
        ),
    )
    return Assessed(fits, model, training, test, ahead)


def _growth(
    training: Assessment,
    ahead: list[Outlook] | None,
    ranges: Mapping[str, tuple[float, float]],
    drifts: Mapping[str, float],
) -> list[ErrorGrowth | None]:
    """What each output's intervals are made from."""
    growth = error_growth(training)
    if ahead is None:
        return growth
    return [
        own and on_new_data(own, outlook, ranges[name][1] - ranges[name][0], drifts.get(name, 0.0))
        for name, own, outlook in zip(training.frame.names, growth, ahead, strict=False)
    ]


def _measure(training: Assessment, judged: int | None) -> int | None:
    """The horizon of the expected error. Feedback alone is no reason not to run free."""
    if len(training.frame.names) == training.frame.outputs:
        return 1
    tracks = all((scores.free_run.rrse or 1) < LOST for scores in training.scores)
    return None if judged == 1 and tracks else judged


def _pinned(frame: Frame) -> bool | None:
    """None where only some outputs integrate, which the diagnosis must then tell again."""
    return {0: False, frame.outputs: True}.get(len(frame.integrating))


def _equation(fit: Fit, training: Assessment, growth: ErrorGrowth | None) -> Equation:
    design, estimate = fit.design, fit.estimate
    frame, count = design.frame, len(design.terms)
    std_errors = [math.nan] * count if estimate.std_errors is None else estimate.std_errors.tolist()
    figures = estimate.coefficients.tolist(), std_errors, design.triangle.err.tolist()
    terms: list[Term] = []
    noise_terms: list[Term] = []
    for monomial, coefficient, std_error, err in zip(design.terms, *figures, strict=True):
        factors = factors_of(monomial, frame)
        (noise_terms if frame.has_noise(monomial) else terms).append(
            Term(
                name=term_text(factors),
                factors=factors,
                coefficient=coefficient,
                std_error=std_error if math.isfinite(std_error) else None,
                err=err,
            )
        )
    output = frame.names[design.output]
    return Equation(
        output=output,
        text=equation_text(output, terms + noise_terms),
        terms=terms,
        noise_terms=noise_terms,
        noise_std=training.scores[design.output].one_step.rmse,
        error_growth=growth,
    )
