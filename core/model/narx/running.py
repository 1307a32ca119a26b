"""A stored model on a prepared record: free runs, n-step predictions and forecasts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.data.record import Record
from narxis.core.engine.frame import Frame
from narxis.core.engine.prediction import process_part, residuals
from narxis.core.engine.program import Program
from narxis.core.engine.simulator import DIVERGED
from narxis.core.engine.translation import polynomials_of
from narxis.core.kernels.origins import free_run_spans, starting_points, whole_runs
from narxis.core.kernels.summaries import extremes
from narxis.core.kernels.transforms import transformed
from narxis.core.model.history import Needs
from narxis.core.schema.model import Model

_LARGEST = 1e150
"""No result is larger, so that its square is finite."""
_NO_SPANS = np.empty((0, 2), np.int64)


class Path(NamedTuple):
    """Outputs x samples, NaN where there is no prediction."""

    outputs: Floats
    diverged_at: int | None
    spans: Ints
    """The [start, stop) over which the horizon grows by one each row, from 1."""


class Compiled:
    """A model with or without its noise terms, and all that can be known of it without data."""

    def __init__(self, model: Model, with_noise: bool) -> None:
        self.model, self.needs = model, Needs.of(model, with_noise)
        self.names = [*model.outputs, *model.inputs]
        signals = Frame.without_data(model.outputs, model.inputs)
        whole = polynomials_of(model, signals)
        self.polynomials = whole if with_noise else [process_part(signals, part) for part in whole]
        self.noisy = [part for part in self.polynomials if any(map(signals.has_noise, part.terms))]
        self.program = Program(signals, self.polynomials)
        self.trained_peaks = [max(map(abs, model.ranges.get(name, [0.0]))) for name in self.names]
        self.untrained = [part for part in whole if self.names[part.output] not in model.ranges]


class Runner:
    """`record` has a column for every signal of the model, all NaN where none was given."""

    def __init__(self, compiled: Compiled, record: Record) -> None:
        self._compiled, self._record, self._program = compiled, record, compiled.program
        self._needs, outputs = compiled.needs, len(compiled.polynomials)
        measured = [record.columns[name] for name in compiled.names]
        self._frame = Frame(compiled.names, outputs, measured, _NO_SPANS)
        self.extremes = dict(zip(compiled.names, map(extremes, measured), strict=True))
        self._limit = self._divergence_limit()

    def starting_points(self, warmup: int, given: int = -1, free_run: bool = False) -> Ints:
        """For each measured stretch: the first and last row at which a run may start, and its end.

        The stretch that holds row `given` starts there, with no warm-up.
        """
        needs = self._needs
        driven = self._record.stretches([n for n in needs.inputs if self.extremes[n][2]])
        measured = driven
        if any(self.extremes[name][2] for name in needs.outputs):
            measured = self._record.stretches(list(needs.signals))
        outputs_lag = max(needs.outputs.values(), default=0) if free_run else -1
        return starting_points(driven, measured, warmup, outputs_lag, given)

    def free_run(self, points: Ints) -> Path:
        program, spans = self._program, free_run_spans(points)
        return Path(*program.free_run(program.channels(self._frame), spans, self._limit), spans)

    def whole_runs(self, points: Ints, horizon: int) -> tuple[Ints, Ints]:
        return whole_runs(points, horizon, self._frame.samples)

    def steps_ahead(self, points: Ints, runs: tuple[Ints, Ints], horizon: int) -> Path:
        """The end of each whole run. Rows too near the start of a stretch take its first origin."""
        program, samples, early = self._program, self._frame.samples, _NO_SPANS
        channels, outputs = program.channels(self._with_residuals()), program.blank(samples)
        lost = program.write_ahead(channels, runs, self._limit, horizon - 1, outputs)
        if horizon > 1:
            first, _, end = points.T
            stops = np.minimum(np.minimum(first + horizon - 1, end), np.append(first[1:], end[-1]))
            early = np.column_stack((first, stops))[stops > first]
            starts, stops = early[np.argsort(early[:, 0] - early[:, 1])].T
            first_steps = starts.copy(), stops - starts
            lost = min(lost, program.write_ahead(channels, first_steps, self._limit, 0, outputs))
        return Path(outputs, lost if lost < samples else None, early)

    def forecast(self, origin: int) -> Path:
        """One run from `origin` to the end of the record, with the noise terms."""
        samples = self._frame.samples
        points, horizon = np.array([[origin, origin, samples]]), samples - origin + 1
        return self.steps_ahead(points, self.whole_runs(points, horizon), horizon)

    def _with_residuals(self) -> Frame:
        frame, needs = self._frame, self._needs
        if self._compiled.noisy:
            frame = replace(frame, series=frame.series + [np.zeros(frame.samples)] * frame.outputs)
        for polynomial in self._compiled.noisy:
            complete = self._record.stretches([*needs.signals, frame.names[polynomial.output]])
            errors = residuals(replace(frame, stretches=complete), polynomial, needs.history)
            # Residuals that blow up leave nothing to predict from, which shows as divergence.
            errors = np.full(frame.samples, np.nan) if errors is None else errors
            frame = frame.with_series(frame.noise_of(polynomial.output), errors)
        return frame

    def _divergence_limit(self) -> Floats:
        """A large multiple of the most that the data, the training or the drive has reached."""
        frame, compiled = self._frame, self._compiled
        pairs = zip(self.extremes.values(), compiled.trained_peaks, strict=True)
        peaks = [max(-low, high, trained) for (low, high, _), trained in pairs]
        for output, terms, coefficients in compiled.untrained:
            for term, size in zip(terms, np.abs(coefficients).tolist(), strict=True):
                if not frame.has_noise(term) and all(v.signal != output for v in term):
                    for v in term:
                        size *= abs(transformed(v.transform, peaks[v.signal] + abs(v.offset)))
                    peaks[output] = max(peaks[output], size)
        return np.array(
            [min(DIVERGED * (peak or 1.0), _LARGEST) for peak in peaks[: frame.outputs]]
        )
