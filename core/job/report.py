"""Turn an algorithm's outcome into the result that users read."""

from collections.abc import Callable
from functools import partial

from narxis.core.assessment.scoring import Assessment
from narxis.core.assessment.validation import validate
from narxis.core.assessment.verdict import MissingTerm
from narxis.core.engine.criteria import curves
from narxis.core.engine.frame import Frame
from narxis.core.estimators.simulation_error import SimulationError
from narxis.core.job.problem import Checked
from narxis.core.job.stored import Assessed, assess
from narxis.core.model.narx.missing_term import missing_term
from narxis.core.schema.data_check import DataCheck, Finding
from narxis.core.schema.result import Choice, EquationResult, Metrics, Result, RunnerUp, StopReason
from narxis.core.schema.validation import Validation
from narxis.core.search.blend import Blend
from narxis.core.search.task import Contender, Fit, Proposal


def report(
    checked: Checked,
    diagnosed: list[Finding],
    proposal: Proposal,
    assessed: Assessed,
    stop_reason: StopReason,
) -> Result:
    frame, (fits, model, training, test, _) = checked.task.frame, assessed
    findings = [*{one.message: one for one in [*diagnosed, *proposal.findings]}.values()]
    validations = _validations(checked, findings, assessed, partial(_missing, fits, proposal))
    equations = [
        EquationResult(
            **dict(model.equations[output]),
            criteria={} if proposal.blend else _criteria(fits[output]),
            convergence=list(evidence.convergence),
            metrics=Metrics(training=training.scores[output], test=test and test.scores[output]),
            search=evidence.report,
            validation=validations[output],
        )
        for output, evidence in enumerate(proposal.evidence)
    ]
    estimator = proposal.estimator or checked.options.estimator
    options = checked.options.model_copy(update={"estimator": estimator})
    return Result(
        max_lag=model.max_lag,
        partial=stop_reason != "completed",
        stop_reason=stop_reason,
        options=options.model_dump(mode="json"),
        equations=equations,
        warnings=_warnings(frame, fits, training, test),
        choice=_choice(checked, diagnosed, proposal, fits),
        data_check=DataCheck(findings=findings),
        model=model,
    )


def _validations(
    checked: Checked,
    findings: list[Finding],
    assessed: Assessed,
    missing: Callable[[int], MissingTerm | None],
) -> list[Validation]:
    _, model, training, test, outlooks = assessed
    return [
        validate(
            model,
            output,
            training,
            test,
            outlooks[output].expected if outlooks else None,
            findings,
            partial(missing, output),
            checked.options.algorithm.name,
        )
        for output in range(len(model.outputs))
    ]


def _missing(fits: list[Fit], proposal: Proposal, output: int) -> MissingTerm | None:
    """A search that was judged on held-out blocks has already tried such terms."""
    if proposal.choice or proposal.blend:
        return None
    return missing_term(fits[output], isinstance(proposal.estimator, SimulationError))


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


def _size(fits: list[Fit], blend: Blend | None) -> int:
    terms = sum(not fit.design.frame.has_noise(term) for fit in fits for term in fit.design.terms)
    return terms + sum(network.size for network in (blend.networks if blend else ()))


def _runner_up(
    checked: Checked, findings: list[Finding], other: Contender, horizon: int | None
) -> RunnerUp:
    assessed = assess(
        checked._replace(test=None), other.fits, other.estimator, other.blend, other.unseen, horizon
    )
    validations = _validations(checked, findings, assessed, lambda _: None)
    return RunnerUp(
        route=other.route,
        size=_size(other.fits, other.blend),
        held_out_rrse=other.held_out_rrse,
        validations=[one.model_copy(update={"tests": []}) for one in validations],
        model=assessed.model,
    )


def _choice(
    checked: Checked, findings: list[Finding], proposal: Proposal, fits: list[Fit]
) -> Choice | None:
    if (judged := proposal.choice) is None:
        return None
    runners_up = [_runner_up(checked, findings, one, proposal.horizon) for one in judged.runners_up]
    return Choice(
        route=judged.route,
        size=_size(fits, proposal.blend),
        held_out_rrse=judged.held_out_rrse,
        reason=judged.reason,
        runners_up=runners_up,
    )
