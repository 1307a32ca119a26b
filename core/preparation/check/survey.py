"""Look over a record for what commonly spoils an identification."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from narxis.core.data.clock import read_clock
from narxis.core.data.record import Record
from narxis.core.data.signals import choose_signals
from narxis.core.errors import InvalidInput
from narxis.core.preparation.check.dynamics import dead_times, oversampling
from narxis.core.preparation.check.values import Channel, duplicates, value_findings
from narxis.core.schema.data_check import DataCheck, Finding

_USUAL_DEGREE = 2


def check_data(
    record: Record,
    outputs: list[str] | None = None,
    inputs: list[str] | None = None,
    degree: int | None = None,
) -> DataCheck:
    """Roles that are left out are inferred. Dead time is looked for only where they are known."""
    if outputs is None or inputs is None:
        outputs, inputs = _roles(list(record.columns), outputs, inputs)
    else:
        choose_signals(list(record.columns), outputs, inputs)
    findings = []
    if record.time is not None:
        clock = read_clock(record.time, record.breaks)
        record = replace(record, breaks=clock.jumps)
        if clock.problem:
            message = f"{clock.problem} Set preparation.resample to a period."
            findings.append(Finding(kind="irregular_time", signals=[], message=message))
    names = list(record.columns) if outputs is None or inputs is None else [*outputs, *inputs]
    with np.errstate(all="ignore"):
        channels = [Channel.of(name, record.columns[name]) for name in names]
        for channel in channels:
            may_be_input = channel.name not in (outputs or [])
            findings += value_findings(channel, record, (degree or _USUAL_DEGREE) * may_be_input)
        varying = {channel.name: channel for channel in channels if channel.levels > 1}
        findings += duplicates(list(varying.values()))
        # With no roles, the signals that move smoothly stand in for the outputs.
        smooth = [name for name, channel in varying.items() if channel.continuous]
        responses = [name for name in outputs or smooth if name in varying]
        causes = [name for name in inputs or [] if name in varying] if outputs else []
        slow = oversampling(
            record, [varying[name] for name in responses], [varying[name] for name in causes]
        )
        # A dead time counted in samples would not survive the decimation.
        findings += slow or dead_times(record, responses, causes)
    return DataCheck(findings=findings)


def _roles(
    columns: list[str], outputs: list[str] | None, inputs: list[str] | None
) -> tuple[list[str] | None, list[str] | None]:
    choose_signals(columns, outputs or [], inputs or [])
    with suppress(InvalidInput):
        return choose_signals(columns, outputs, inputs)
    return outputs, inputs
