"""What a search for networks has to say of the data."""

from collections.abc import Sequence

from narxis.core.engine.network import Network
from narxis.core.preparation.check.integrator import unpinned_findings
from narxis.core.schema.data_check import Finding
from narxis.core.search.task import Task


def network_findings(task: Task, networks: Sequence[Network]) -> list[Finding]:
    frame, read = task.frame, {signal for one in networks for signal in one.wiring.signals.tolist()}
    findings = [
        Finding(
            kind="unused_input",
            signals=[name],
            message=f"The model does not use {name!r}: it never changes, or repeats another input.",
            action="It was left out.",
        )
        for signal, name in enumerate(frame.names)
        if signal not in read
    ]
    if not all(one.wiring.integrating for one in networks):
        findings += unpinned_findings([frame.names[o] for o in sorted(frame.integrating)])
    return findings
