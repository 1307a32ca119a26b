"""Whether an output sums its input, and so has no steady gain."""

from narxis.core.preparation.check.case import Case
from narxis.core.preparation.check.settling import SETTLED, Settling
from narxis.core.schema.data_check import Finding

_CERTAIN = 4.0
"""Standard errors. The leak of a true integrator is biased upward, so this is generous."""
_SLOWEST_LEAK = 0.5
"""Of an output's level, over the whole record. A smaller leak is of no consequence."""
_FASTEST_LEAK = 10.0
"""The data must rule out a larger one."""


def integrators(case: Case) -> list[Finding]:
    findings, forced = [], bool(case.treatments.integrator)
    for output in case.varying(case.outputs):
        settling = case.settlings[output] = (
            Settling.of(case.coarse(output)) if case.causes(output) else None
        )
        seen = settling is not None and _integrates(settling)
        if not (seen or forced):
            continue
        case.settlings[output] = None
        if case.acts_on("integrator"):
            case.facts.integrating.add(output)
        action = case.action("integrator", "The model has a pole at exactly 1.")
        findings.append(_finding(output, action, seen))
    return findings


def unpinned_findings(outputs: list[str]) -> list[Finding]:
    """From a search, in place of the diagnosis's own."""
    action = "Models with a pole at exactly 1 did far worse on held-out data, so it was not kept."
    return [_finding(output, action) for output in outputs]


def _finding(output: str, action: str, seen: bool = True) -> Finding:
    message = (
        f"{output!r} does not settle: a steady input keeps it moving, so it has no steady gain."
        if seen
        else f"The job says that {output!r} integrates, which the data does not show."
    )
    return Finding(kind="integrator", signals=[output], message=message, action=action)


def _integrates(settling: Settling) -> bool:
    """Its level has no effect, and its inputs have a lasting one.

    A stable plant that drifts also shows little leak, but then its inputs' effect does not last.
    """
    (leak, doubt), (hidden, hidden_doubt), drive, _ = settling
    return (
        drive > _CERTAIN
        and abs(leak) < max(_CERTAIN * doubt, _SLOWEST_LEAK)
        and leak + 2 * doubt < _FASTEST_LEAK
        and hidden < max(2 * _CERTAIN * hidden_doubt, SETTLED)
    )
