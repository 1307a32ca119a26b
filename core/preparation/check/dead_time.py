"""How long each input takes to reach each output."""

from itertools import islice, product

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from narxis.core.arrays import Floats
from narxis.core.engine.frame import rows_of
from narxis.core.kernels.diagnosis import explained_by_delay, lagging
from narxis.core.limits import MAX_LAG
from narxis.core.preparation.check.case import Case, Onset
from narxis.core.preparation.check.pilot import EVIDENT, bridged, lagged
from narxis.core.schema.data_check import Finding

_WINDOW_ROWS = 4_000
_GLANCE_ROWS, _PLAIN = 600, 0.3
"""An input whose first lags plainly explain a quarter of what is left needs no long scan."""
_MOST_PAIRS = 256
_OUTPUT_LAGS = 4
_TAPS = 3
_TIME_CONSTANTS = np.array([3.0, 12.0, 48.0])
_SHORTEST = 3
"""A shorter delay is within the usual lags."""
_AS_GOOD = 10.0
"""A smaller difference in N ln RSS does not tell two delays apart."""
_SHARP = 100.0
"""So large a rise within one sample is no slow start."""
_PROMINENT = 6.0
_HEADROOM = 20
"""Lags that a model may need past the dead time."""


def find_onsets(case: Case) -> list[Finding]:
    """A first look, which the checks for feedback and outliers need. It reports nothing."""
    pairs = list(
        islice(product(case.varying(case.outputs), case.varying(case.inputs)), _MOST_PAIRS)
    )
    for output, cause in pairs:
        case.onsets[output, cause] = onset(case, output, cause, int(case.looped.get(cause, False)))
    # A weak input may show only once the others are allowed for at their own dead times.
    if len(case.inputs) > 1 and any(found.delay for found in case.onsets.values()):
        for output, cause in pairs:
            case.onsets[output, cause] = onset(
                case, output, cause, int(case.looped.get(cause, False))
            )
    return []


def dead_times(case: Case) -> list[Finding]:
    findings = []
    for (output, cause), (delay, _) in case.onsets.items():
        if not delay:
            continue
        if case.acts_on("dead_time"):
            case.facts.delays[output, cause] = delay
        message = (
            f"{output!r} first responds to {cause!r} after {delay} samples. The lags of "
            f"{cause!r} must reach past that, to {delay + 2} or so."
        )
        action = case.action("dead_time", f"The search of {cause!r} starts at lag {delay}.")
        signals = [cause, output]
        findings.append(
            Finding(kind="dead_time", signals=signals, message=message, action=action, delay=delay)
        )
    return findings


def onset(case: Case, output: str, cause: str, first: int = 0) -> Onset:
    """The latest delay, from `first` on, at which a short response explains as much as at any.

    It counts as a dead time only if no delay fits clearly worse, or the response starts sharply.
    """
    if case.clean.rows > 2 * _GLANCE_ROWS:
        glance = _gains(case, output, cause, _GLANCE_ROWS, 2 * _SHORTEST)
        if (
            glance is not None
            and glance[first:_SHORTEST].max() - glance[_SHORTEST:].max() > _PLAIN * _GLANCE_ROWS
        ):
            return Onset(
                0, float(glance[first:].max()) * min(case.clean.rows, _WINDOW_ROWS) / _GLANCE_ROWS
            )
    gains = _gains(
        case, output, cause, _WINDOW_ROWS, min(case.clean.rows // 3, MAX_LAG - _HEADROOM)
    )
    if gains is None or not (gains := gains[first:]).max() > EVIDENT + 4 * _TAPS:
        return Onset(0, 0.0)
    best = float(gains.max())
    # An input that repeats fits as well a period later, so the first good delay is followed.
    peak = int(np.argmax(gains >= 0.9 * best))
    peak += int(gains[peak:][: np.argmax(np.append(gains[peak:], 0) < 0.8 * best)].argmax())
    later = np.append(gains[peak:], -np.inf)
    latest = peak + int(np.argmax(later < later[0] - _AS_GOOD)) - 1
    sharp = latest + 1 < gains.size and gains[latest] - gains[latest + 1] > _SHARP
    needed = later[0] - gains[:2].max() > EVIDENT
    delay = first + (latest if sharp else peak)
    # An input that follows a pattern helps a little at any delay, by telling where in it we are.
    alone = delay <= _HEADROOM or best > _PROMINENT * np.quantile(gains, 0.25)
    return Onset(delay if delay >= _SHORTEST and alone and (sharp or needed) else 0, best)


def _gains(case: Case, output: str, cause: str, width: int, longest: int) -> Floats | None:
    """For each delay, how far the input lowers N ln RSS beside the output's past and the others.

    The response is a few taps and first-order lags, of the input and of its square, so that
    neither a slow plant nor an even nonlinearity hides it.
    """
    others = {name: delay for name, delay in case.causes(output).items() if name != cause}
    window = _liveliest(case.scaled(cause), width, longest)
    stretches = case.clean.stretches([output]) + np.array([_OUTPUT_LAGS, 0])
    spans = stretches.clip(window.start, window.stop)
    rows = rows_of(spans := spans[spans[:, 1] > spans[:, 0]])
    if rows.size < 4 * (_OUTPUT_LAGS + 3 * len(others) + 2 * _TAPS + 4):
        return None

    def drive(name: str, before: int) -> Floats:
        """The window and so many rows before it."""
        places = np.arange(window.start - before, window.stop).clip(0)
        return np.nan_to_num(bridged(case.scaled(name)[places]))

    past, local = lagged(case.scaled(output), rows, 0, _OUTPUT_LAGS), rows - window.start
    known = [np.ones(rows.size), rows / window.stop, *past[1:]]
    for name, delay in others.items():
        values = drive(name, delay + 2)
        known += [*lagged(values, local + 2, 0, 2), lagging(values, _TIME_CONSTANTS)[1, local + 2]]
    basis = np.linalg.qr(np.transpose(known))[0].T
    residual = past[0] - (basis @ past[0]) @ basis
    values = drive(cause, longest + _TAPS - 1)
    taps = [values[_TAPS - 1 - tap : values.size - tap] for tap in range(_TAPS)]
    squares = taps[0] ** 2
    bank = np.vstack(
        (taps, lagging(taps[0], _TIME_CONSTANTS), squares, lagging(squares, _TIME_CONSTANTS[:1]))
    )
    size = next_fast_len(bank.shape[1], real=True)
    vectors = np.zeros((len(basis) + 1, size))
    vectors[0, local + longest], vectors[1:, local + longest] = residual, basis
    spectra = rfft(bank, size).conj()[:, np.newaxis] * rfft(vectors)
    products = np.ascontiguousarray(irfft(spectra, size)[..., : longest + 1])
    explained = explained_by_delay(bank, spans - window.start + longest, products)
    rss = float(residual @ residual)
    floor = 1e-9 * rss + 1e-12 * rows.size
    return np.asarray(rows.size * np.log((rss + floor) / (np.maximum(rss - explained, 0) + floor)))


def _liveliest(values: Floats, width: int, lead: int) -> range:
    """The rows that can hold most of the response to the signal's moves."""
    if values.size <= width:
        return range(values.size)
    starts = np.arange(0, values.size - 1, width // 8)
    travelled = np.add.reduceat(np.nan_to_num(np.abs(np.diff(values))), starts)
    moved = np.convolve(travelled, np.ones(8 - 8 * lead // width), "valid")
    start = min(int(starts[np.argmax(moved >= 0.8 * moved.max())]), values.size - width)
    return range(start, start + width)
