"""Spikes, dropouts and frozen values: try each suspect run, and treat the faults as missing."""

import numpy as np

from narxis.core.arrays import Ints
from narxis.core.engine.frame import rows_of
from narxis.core.kernels.diagnosis import CODE, EXCURSION, FROZEN
from narxis.core.preparation.check.case import Case
from narxis.core.preparation.check.dead_time import find_onsets
from narxis.core.preparation.check.input_faults import input_faults
from narxis.core.preparation.check.output_faults import output_faults
from narxis.core.preparation.check.pilot import bridged
from narxis.core.preparation.check.suspects import without
from narxis.core.schema.data_check import Finding

_MOST_LISTED = 1_000
_USUAL_LAG, _MOST_ROWS_LOST, _LONGEST_BRIDGED = 8, 0.25, 3


def try_suspects(case: Case) -> list[Finding]:
    """Leaves only the faults among the suspects. `outliers` reports them."""
    faults: dict[str, Ints] = {}
    events: dict[str, Ints] = {}
    for name in [name for name in case.inputs if name in case.suspects]:
        faulty, runs = input_faults(case, name), case.suspects[name]
        faults[name], events[name] = runs[faulty], runs[~faulty & (runs[:, 2] != FROZEN)]
        case.mend({name: without(case.given.columns[name], faults[name])})
    for name in [name for name in case.outputs if name in case.suspects]:
        faults[name] = case.suspects[name][output_faults(case, name, events)]
        case.mend({name: without(case.given.columns[name], faults[name])})
    restored = any(len(faults[o]) < len(case.suspects[o]) for o in case.outputs if o in faults)
    if restored and any(found.delay for found in case.onsets.values()):
        # The spikes that turned out to be real may be the start of the response.
        find_onsets(case)
    case.suspects = {name: runs for name, runs in faults.items() if len(runs)}
    if case.acts_on("outliers"):
        case.treat({name: case.clean.columns[name] for name in case.suspects})
    return []


def outliers(case: Case) -> list[Finding]:
    """Each gap costs as many rows as the longest lag: with a dead time or season, most of them."""
    seasons = [period for periods in case.facts.seasons.values() for period in periods]
    lag = max([0, *case.facts.delays.values(), *seasons]) + _USUAL_LAG
    gaps = sum(map(len, case.suspects.values()))
    costly = gaps * lag > _MOST_ROWS_LOST * case.given.rows
    if case.acts_on("outliers") and costly:
        for name, runs in case.suspects.items():
            values = case.treated.columns[name].copy()
            rows = rows_of(runs[runs[:, 1] - runs[:, 0] <= _LONGEST_BRIDGED, :2])
            values[rows] = bridged(values)[rows]
            case.treat({name: values})
    return [_finding(case, name, runs, costly) for name, runs in case.suspects.items()]


def _finding(case: Case, name: str, runs: Ints, bridging: bool) -> Finding:
    rows, counts = rows_of(runs[:, :2]), np.bincount(runs[:, 2], minlength=FROZEN + 1)
    words = {EXCURSION: "spike", CODE: "dropout", FROZEN: "frozen value"}
    seen = [
        f"{counts[k]} {word}{'s' * int(counts[k] > 1)}" for k, word in words.items() if counts[k]
    ]
    message = (
        f"{name!r} has {' and '.join(seen)}, which the other rows contradict. The first is "
        f"{case.given.columns[name][rows[0]]:g} at row {rows[0]}."
    )
    done = f"{rows.size} of its rows were treated as missing."
    done += f" Gaps of up to {_LONGEST_BRIDGED} rows were bridged, to spare rows." * bridging
    return Finding(
        kind="outliers",
        best_verdict="good" if case.acts_on("outliers") else "fair",
        signals=[name],
        message=message,
        action=case.action("outliers", done),
        rows=rows[:_MOST_LISTED].tolist(),
    )
