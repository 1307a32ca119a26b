"""What only the search can tell of the data."""

from narxis.core.auto.routes import Model
from narxis.core.auto.scope import Scope
from narxis.core.engine.frame import Frame
from narxis.core.schema.data_check import Finding
from narxis.core.search.task import Task


def search_findings(
    task: Task, scopes: list[Scope], model: Model, horizon: int | None
) -> tuple[Finding, ...]:
    names, outputs = task.frame.names, task.frame.outputs
    findings = []
    for scope, equation in zip(scopes, model, strict=True):
        knots = {(v.signal, v.offset) for term in equation.terms for v in term if v.transform}
        for signal in {signal for signal, _ in knots if signal in scope.corners}:
            findings += scope.corners[signal].findings(names[signal], names[scope.output])
    read = {v.signal for equation in model for term in equation.terms for v in term}
    findings += [
        _unused(task, scopes[0], signal)
        for signal in range(outputs, len(names))
        if signal not in read
    ]
    if horizon not in (None, 1) and len(names) > outputs:
        findings.append(
            Finding(
                kind="short_horizon",
                signals=names[:outputs],
                message="Runs from nearly the same start drift apart, as a chaotic or unstable "
                f"plant's do, so none can follow the data for much more than {horizon} steps.",
                action=f"Models were judged up to {horizon} steps ahead. Predict with a horizon.",
            )
        )
    return tuple(findings)


def _unused(task: Task, scope: Scope, signal: int) -> Finding:
    name, lags = task.frame.names[signal], scope.lags[signal]
    if name in task.facts.repeated:
        reason = "it repeats another input"
    elif not lags:
        reason = "it never changes, or the options allow it no lag"
    else:
        reason = (
            f"it has no effect that the other signals do not explain, at lags {min(lags)} to "
            f"{max(lags)}. If it should have one, move it further, and apart from the others"
        )
    message = f"The model does not use {name!r}: {reason}."
    return Finding(kind="unused_input", signals=[name], message=message, action="It was left out.")


def failed_probe(frame: Frame) -> Finding:
    return Finding(
        kind="failed_probe",
        signals=frame.names[: frame.outputs],
        message="The terms alone run away on some reorderings of the training input. No stable "
        "model came near their fit, so the plant may do the same.",
        action="The model was kept. Check any free run that leaves the training range.",
        best_verdict="fair",
    )
