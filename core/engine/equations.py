"""Polynomial equations as the `Dynamics` that judging and assessment run."""

from collections.abc import Sequence

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.engine.frame import Frame
from narxis.core.engine.prediction import process_program, residuals
from narxis.core.engine.program import Program, Run
from narxis.core.engine.simulator import divergence_limit
from narxis.core.engine.terms import Polynomial


class Equations:
    """`frame` gives only the numbering of the signals."""

    def __init__(self, frame: Frame, polynomials: Sequence[Polynomial]) -> None:
        self.polynomials = list(polynomials)
        self.outputs = [polynomial.output for polynomial in polynomials]
        self.sizes = [len(polynomial.terms) for polynomial in polynomials]
        self._process = process_program(frame, polynomials)

    def lags(self, place: int) -> set[tuple[int, int]]:
        return {(v.signal, v.lag) for term in self.polynomials[place].terms for v in term}

    def free_run(self, frame: Frame, warmup: int, limit: Floats | None = None) -> Run:
        if limit is None:
            limit = divergence_limit([frame.series[output] for output in self.outputs])
        return self._process.free_run(self._process.channels(frame), frame.spans(warmup), limit)

    def one_step_errors(self, frame: Frame, warmup: int, place: int) -> Floats | None:
        return residuals(frame, self.polynomials[place], warmup)

    def squared_errors(
        self, frame: Frame, errors: Sequence[Floats], runs: tuple[Ints, Ints], largest: Floats
    ) -> Floats:
        program = self._process
        if program.equation.size < sum(self.sizes):
            program = Program(frame, self.polynomials)
        for output, own in zip(self.outputs, errors, strict=True):
            frame = frame.with_series(frame.noise_of(output), own)
        measured = np.array([frame.series[output] for output in self.outputs])
        return program.squared_errors(program.channels(frame), runs, measured, largest)
