"""Turn an algorithm's outcome into the result that users read."""

import math

from narxis.core.assessment.intervals import error_growth
from narxis.core.assessment.scoring import Assessment, assess
from narxis.core.assessment.validation import validate
from narxis.core.engine.criteria import curves
from narxis.core.engine.equations import Equations
from narxis.core.engine.frame import Frame
from narxis.core.engine.terms import longest_lag
from narxis.core.engine.translation import factors_of
from narxis.core.estimators.base import Estimator
from narxis.core.job.problem import Checked
from narxis.core.kernels.summaries import extremes
from narxis.core.preparation.check.survey import check_data
from narxis.core.schema.model import Equation, ErrorGrowth, Fitting, Model, Term
from narxis.core.schema.notation import equation_text, term_text
from narxis.core.schema.result import Choice, EquationResult, Metrics, Result, RunnerUp, StopReason
from narxis.core.search.task import Contender, Fit, Outcome


def report(checked: Checked, outcome: Outcome, stop_reason: StopReason) -> Result:
    frame, fits = checked.task.frame, outcome.fits
    model, training = _model(checked, fits, outcome.estimator)
    test = None
    if checked.test is not None:
        test_frame = Frame.of(checked.test, model.outputs, model.inputs)
        test = assess(test_frame, training.model, model.max_lag)
    equations = [
        EquationResult(
            **dict(model.equations[output]),
            criteria=_criteria(fit),
            convergence=list(fit.evidence.convergence),
            metrics=Metrics(training=training.scores[output], test=test and test.scores[output]),
            search=fit.evidence.report,
            validation=validate(model, output, training, test),
        )
        for output, fit in enumerate(fits)
    ]
    options = checked.options.model_copy(update={"estimator": outcome.estimator})
    return Result(
        max_lag=model.max_lag,
        partial=stop_reason != "completed",
        stop_reason=stop_reason,
        options=options.model_dump(mode="json"),
        equations=equations,
        warnings=_warnings(frame, fits, training, test),
        choice=_choice(checked, outcome),
        data_check=check_data(
            checked.training, model.outputs, model.inputs, options.candidates.degree
        ),
        model=model,
    )


def _model(checked: Checked, fits: list[Fit], estimator: Estimator) -> tuple[Model, Assessment]:
    frame = checked.task.frame
    max_lag = longest_lag(term for fit in fits for term in fit.design.terms)
    polynomials = [fit.design.polynomial(fit.estimate.coefficients) for fit in fits]
    training = assess(frame, Equations(frame, polynomials), max_lag)
    growth = error_growth(training)
    model = Model(
        inputs=frame.names[frame.outputs :],
        outputs=frame.names[: frame.outputs],
        max_lag=max_lag,
        equations=[_equation(fit, training, growth[fit.design.output]) for fit in fits],
        preparation=checked.options.preparation,
        sample_period=checked.training.sample_period,
        ranges={
            name: extremes(series)[:2]
            for name, series in zip(frame.names, frame.series, strict=False)
        },
        fitting=Fitting(
            estimator=estimator.model_dump(mode="json", exclude={"chosen"}),
            warmup=max(fit.design.warmup for fit in fits),
        ),
    )
    return model, training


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


def _criteria(fit: Fit) -> dict[str, list[float | None]]:
    triangle, evidence = fit.design.triangle, fit.evidence
    path = triangle.rss_path if evidence.rss_path is None else evidence.rss_path
    named = curves(path, triangle.rows, evidence.candidates)
    return {name: curve.tolist() for name, curve in named.items()}


def _warnings(
    frame: Frame, fits: list[Fit], training: Assessment, test: Assessment | None
) -> list[str]:
    warnings = [
        f"{frame.names[fit.design.output]}: {warning}" if len(fits) > 1 else warning
        for fit in fits
        for warning in [*fit.evidence.warnings, fit.estimate.warning]
        if warning
    ]
    for name, assessment in (("training", training), ("test", test)):
        if assessment and assessment.run.diverged_at is not None:
            row = assessment.run.diverged_at
            warnings.append(f"The free run diverges at row {row} of the {name} data.")
    if test and not len(test.spans):
        warnings.append(f"The test data is too short to score a model with lag {test.warmup}.")
    return warnings


def _size(contender: Contender) -> int:
    designs = [fit.design for fit in contender.fits]
    return sum(not design.frame.has_noise(term) for design in designs for term in design.terms)


def _choice(checked: Checked, outcome: Outcome) -> Choice | None:
    if not outcome.contenders:
        return None
    winner, *others = outcome.contenders
    runners_up = [
        RunnerUp(
            route=other.route,
            size=_size(other),
            held_out_rrse=other.held_out_rrse,
            model=_model(checked, other.fits, other.estimator)[0],
        )
        for other in others
    ]
    return Choice(
        route=winner.route,
        size=_size(winner),
        held_out_rrse=winner.held_out_rrse,
        reason=outcome.reason,
        runners_up=runners_up,
    )
