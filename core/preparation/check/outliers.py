"""Tell spikes, dropouts and frozen values from real events.

A real event in an input moves the output. One in the output is explained by the inputs, or decays
with the plant. Errors here are a witness's, in units of their own spread.
"""

import numpy as np

from narxis.core.arrays import Bools, Floats, Ints
from narxis.core.engine.frame import rows_of
from narxis.core.kernels.diagnosis import CODE, EXCURSION, FROZEN
from narxis.core.preparation.check.case import Case
from narxis.core.preparation.check.channel import Channel
from narxis.core.preparation.check.dead_time import find_onsets, onset
from narxis.core.preparation.check.excitation import FEW_CHANGES
from narxis.core.preparation.check.pilot import bridged
from narxis.core.preparation.check.suspects import without
from narxis.core.preparation.check.witness import WILD, Witness
from narxis.core.schema.data_check import Finding

_UNEXPLAINED = 6.0
_PROOF, _PROOF_IF_WILD = 25.0, 4.0
"""How far the squared errors must fall without a run of an input."""
_RARE_REPEATS = 0.1
"""A signal that repeats a value in fewer of its rows is too noisy to stand still."""
_ABSURD = 10
"""In spans of the other values."""
_AT_ONCE = 2
_BESIDE = 4
_MOST_LISTED = 1_000
_USUAL_LAG, _MOST_ROWS_LOST, _LONGEST_BRIDGED = 8, 0.25, 3


def outliers(case: Case) -> list[Finding]:
    faults: dict[str, Ints] = {}
    events: dict[str, Ints] = {}
    for name in [name for name in case.inputs if name in case.suspects]:
        faulty, runs = _input_faults(case, name), case.suspects[name]
        faults[name], events[name] = runs[faulty], runs[~faulty & (runs[:, 2] != FROZEN)]
        case.mend({name: without(case.given.columns[name], faults[name])})
    for name in [name for name in case.outputs if name in case.suspects]:
        faults[name] = case.suspects[name][_output_faults(case, name, events)]
        case.mend({name: without(case.given.columns[name], faults[name])})
    restored = any(len(faults[o]) < len(case.suspects[o]) for o in case.outputs if o in faults)
    if restored and any(found.delay for found in case.onsets.values()):
        # The spikes that turned out to be real may be the start of the response.
        find_onsets(case)
    case.suspects = {name: runs for name, runs in faults.items() if len(runs)}
    if case.acts_on("outliers"):
        case.treat({name: case.clean.columns[name] for name in case.suspects})
    return [_finding(case, name, runs) for name, runs in case.suspects.items()]


def bridge_costly_gaps(case: Case) -> list[Finding]:
    """Each gap costs as many rows as the longest lag: with a dead time or season, most of them."""
    seasons = [period for periods in case.facts.seasons.values() for period in periods]
    lag = max([0, *case.facts.delays.values(), *seasons]) + _USUAL_LAG
    gaps = sum(map(len, case.suspects.values()))
    if case.acts_on("outliers") and gaps * lag > _MOST_ROWS_LOST * case.given.rows:
        for name, runs in case.suspects.items():
            values = case.treated.columns[name].copy()
            rows = rows_of(runs[runs[:, 1] - runs[:, 0] <= _LONGEST_BRIDGED, :2])
            values[rows] = bridged(values)[rows]
            case.treat({name: values})
    return []


def _finding(case: Case, name: str, runs: Ints) -> Finding:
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
    return Finding(
        kind="outliers",
        best_verdict="good" if case.acts_on("outliers") else "fair",
        signals=[name],
        message=message,
        action=case.action("outliers", done),
        rows=rows[:_MOST_LISTED].tolist(),
    )


def _sums(values: Floats, starts: Ints, stops: Ints) -> Floats:
    edges = np.column_stack((starts, np.maximum(stops, starts + 1))).clip(0, values.size)
    return np.asarray(np.add.reduceat(np.append(values, 0.0), edges.ravel())[::2])


def _filled(case: Case, names: list[str]) -> dict[str, Floats]:
    return {name: bridged(case.clean.columns[name]) for name in names}


def _with_excursions(case: Case, name: str) -> Floats:
    runs = case.suspects.get(name, np.empty((0, 3), np.int64))
    return without(case.given.columns[name], runs[runs[:, 2] != EXCURSION])


def _input_faults(case: Case, name: str) -> Bools:
    runs, given = case.suspects[name], case.given.columns[name]
    kind, tried = runs[:, 2], np.ones(len(runs), np.bool_)
    # An input that seems idle may act by the very runs that were set aside, as in a step test.
    for restored in (kind == CODE, tried):
        if any(name in case.causes(output) for output in case.outputs):
            break
        if restored.any() and _acts_with(case, name, runs[~restored]):
            tried = ~restored
    channel = case.channel(name)
    low, high = channel.quantile(0), channel.quantile(1)
    wild = np.abs(given[runs[:, 0]] - (low + high) / 2) > high - low
    if not (moved := [output for output in case.outputs if name in case.causes(output)]):
        idle: Bools = wild & ((kind == EXCURSION) | ((kind == CODE) & (high > low)))
        return idle & _judgeable(runs, given, channel)
    # These are as unlikely to be meant as a wild value is.
    wild |= (given[runs[:, 0]] == 0) & channel.continuous
    wild |= (kind == EXCURSION) & (case.changes(name) <= FEW_CHANGES)
    proven, real = np.zeros((2, len(runs)), np.bool_)
    for output in moved:
        witness = Witness(case, output)
        filled = _filled(case, [output, *witness.causes])
        window = (
            runs[:, 0] + witness.causes[name],
            runs[:, 1] + witness.causes[name] + witness.order,
        )
        # The witness knows nothing of values far outside the range, so they are drawn in.
        recorded = {name: bridged(given).clip(2 * low - high, 2 * high - low)}
        errors = witness.errors(filled)
        effect = errors - witness.errors(filled | recorded)
        answer = witness.errors(filled | {output: bridged(_with_excursions(case, output))})
        size, left = _sums(effect**2, *window), _sums(errors**2, *window)
        rows, overlap = window[1] - window[0], _sums(answer * effect, *window)
        gain = size - 2 * _sums(errors * effect, *window)
        unanswered = (gain > np.where(wild, _PROOF_IF_WILD, _PROOF)) & (
            left < np.where(wild, size, size / 4) + 2 * rows
        )
        stale = _sums((errors - effect) ** 2, *window) > 2 * rows + 2 * _PROOF
        proven |= np.where(kind == FROZEN, stale & channel.continuous, unanswered)
        real |= (
            (kind != FROZEN)
            & (2 * overlap > size)
            & (2 * overlap**2 > size * _sums(answer**2, *window))
        )
    return _exceptional(tried & proven & ~real, runs, given) & _judgeable(runs, given, channel)


def _judgeable(runs: Ints, given: Floats, channel: Channel) -> Bools:
    """Nothing shows what led up to the first rows, so only an absurd value is a fault there."""
    low, high = channel.quantile(0), channel.quantile(1)
    absurd = (np.abs(given[runs[:, 0]] - low) > _ABSURD * (high - low)) & (high > low)
    return np.asarray((runs[:, 0] > 0) | absurd)


def _acts_with(case: Case, name: str, aside: Ints) -> bool:
    """Whether an input moves an output when only these runs are set aside. If so, that stands."""
    outputs = {output: case.clean.columns[output] for output in case.outputs}
    before = case.clean.columns[name]
    case.mend({name: without(case.given.columns[name], aside)})
    # An output may answer an impulse by a spike of its own, but spikes can also hide a step.
    for tried in (outputs, {output: _with_excursions(case, output) for output in outputs}):
        case.mend(tried)
        found = {(o, name): onset(case, o, name) for o in case.varying(case.outputs)}
        if acts := any(one.evidence for one in found.values()):
            case.onsets |= found
            break
    case.mend(outputs | ({} if acts else {name: before}))
    return acts


def _exceptional(faulty: Bools, runs: Ints, given: Floats) -> Bools:
    """Where most spikes of a signal are real, the rest are too, unless they go far past them."""
    spikes = runs[:, 2] == EXCURSION
    if 2 * np.count_nonzero(faulty & spikes) >= np.count_nonzero(spikes):
        return faulty
    rest = without(given, runs[faulty])
    low, high = np.nanmin(rest), np.nanmax(rest)
    return np.asarray(
        faulty & (~spikes | (np.abs(given[runs[:, 0]] - (low + high) / 2) > high - low))
    )


def _output_faults(case: Case, name: str, events: dict[str, Ints]) -> Bools:
    runs, given, channel = (
        case.suspects[name],
        bridged(case.given.columns[name]),
        case.channel(name),
    )
    start, stop, kind = runs.T
    if channel.levels < 2 or _recurring(start):
        return np.zeros(len(runs), np.bool_)
    witness = Witness(case, name)
    filled = _filled(case, [name, *witness.causes])
    errors, mended = witness.errors(filled | {name: given}), witness.errors(filled)
    moves = np.abs(np.diff(channel.scaled(given), prepend=np.nan)).clip(max=WILD) / witness.spread
    unexplained = np.append(np.abs(errors) > np.fmax(_UNEXPLAINED, moves / 2), False)
    # The witness has no history at the start of a stretch, where a wild value speaks for itself.
    low, high = channel.quantile(0), channel.quantile(1)
    wild = (np.abs(given[start] - (low + high) / 2) > 2 * (high - low)) & (errors[start] == 0)
    after = stop, stop + witness.order
    decays = _sums(errors**2, *after) + _PROOF < _sums(mended**2, *after)
    caused = _after_input_moves(case, witness, start)
    for cause in events.keys() & witness.causes.keys():
        first, last = events[cause][:, :2].T + witness.causes[cause]
        caused |= first.searchsorted(start, "right") > (last + _AT_ONCE).searchsorted(start)
    spike = unexplained[start] & ~decays & ~caused
    dropout = unexplained[stop] | (unexplained[start] & ~caused)
    frozen = _stopped_dead(channel, given, runs, unexplained[stop])
    faulty = wild | np.choose(kind - EXCURSION, (spike, dropout, frozen))
    return _exceptional(faulty, runs, given) & _judgeable(runs, given, channel)


def _after_input_moves(case: Case, witness: Witness, starts: Ints) -> Bools:
    """If every rare step of an input sets off a spike, the witness has seen none and cannot say."""
    stirred = np.zeros(case.clean.rows, np.bool_)
    for name, delay in witness.causes.items():
        steps = np.abs(np.diff(case.scaled(name), prepend=np.nan)) > 1
        # Without its spikes, the response may have seemed to start later than it does.
        steps |= np.roll(steps, delay)
        stirred |= np.convolve(steps, np.ones(_AT_ONCE + 1, np.bool_))[: stirred.size]
    telling = stirred[starts].mean() > max(0.5, 3 * stirred.mean())
    return np.asarray(stirred[starts] & telling)


def _stopped_dead(channel: Channel, given: Floats, runs: Ints, jumps: Bools) -> Bools:
    """A signal that is lively on both sides of a run, or that catches up after it in one jump.

    One that settles, rests at a limit or moves by its last digit does neither.
    """
    moves = channel.moves(1)
    moves = moves[moves > 0]
    lively = max(2.5 * moves.min(), 0.05 * moves.mean()) if moves.size else np.inf
    moved = np.abs(np.diff(given, prepend=given[0], append=given[-1]))
    around = np.arange(1, _BESIDE + 1)
    before = moved[(runs[:, :1] - around).clip(0)]
    after = moved[(runs[:, 1:2] + around).clip(max=given.size)]
    level, jump = given[runs[:, 0]], moved[runs[:, 1]]
    inside = (channel.quantile(0.01) < level) & (level < channel.quantile(0.99))
    jumps = jumps & (before.max(axis=1) > lively)
    noisy = (
        (before.min(axis=1) > 0)
        & (np.median(before, axis=1) > lively)
        & (np.median(after, axis=1) > lively)
    )
    rare = np.count_nonzero(channel.moves(1) == 0) < _RARE_REPEATS * moves.size
    return np.asarray(
        (inside & noisy & rare) | (jumps & (jump > 3 * np.maximum(after.max(axis=1), lively)))
    )


def _recurring(starts: Ints) -> bool:
    """Peaks at a regular interval are a season."""
    gaps = np.diff(starts)
    return gaps.size >= 3 and bool(np.mean(gaps == np.median(gaps)) > 0.5)
