"""Signals that never change, or take too few levels for the degree."""

from narxis.core.preparation.check.case import Case
from narxis.core.schema.data_check import Finding

_USUAL_DEGREE = 2


def levels(case: Case) -> list[Finding]:
    findings, degree = [], case.degree or _USUAL_DEGREE
    for name in [*case.outputs, *case.inputs]:
        channel = case.channel(name)
        if (count := channel.levels) <= 1:
            state = f"is constant at {channel.ordered[0]:g}" if count else "has no values"
            message = (
                f"{name!r} {state}, so it tells nothing about the system. Vary it, or leave it out."
            )
            action = case.action("excitation", "It was left out.")
            findings.append(
                Finding(kind="constant", signals=[name], message=message, action=action)
            )
        elif count <= degree and name in case.inputs:
            message = (
                f"{name!r} takes only {count} levels, which fix its powers up to {count - 1}, not "
                f"{degree}. The model is not to be trusted between those levels; excite with at "
                f"least {degree + 1}."
            )
            action = case.action("excitation", f"No term has it to a power above {count - 1}.")
            findings.append(
                Finding(
                    kind="few_levels",
                    best_verdict="fair",
                    signals=[name],
                    message=message,
                    action=action,
                )
            )
    return findings
