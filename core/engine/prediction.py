"""The process part and the residuals of fitted equations."""

from collections.abc import Sequence

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame
from narxis.core.engine.program import Program
from narxis.core.engine.simulator import Simulator, divergence_limit
from narxis.core.engine.terms import Monomial, Polynomial, Variable
from narxis.core.kernels.transforms import BEYOND


def process_part(frame: Frame, polynomial: Polynomial) -> Polynomial:
    """The equation without its noise terms."""
    keep = [index for index, term in enumerate(polynomial.terms) if not frame.has_noise(term)]
    if len(keep) == len(polynomial.terms):
        return polynomial
    terms = [polynomial.terms[index] for index in keep]
    return Polynomial(polynomial.output, terms, polynomial.coefficients[keep])


def process_program(frame: Frame, polynomials: Sequence[Polynomial]) -> Program:
    return Program(frame, [process_part(frame, polynomial) for polynomial in polynomials])


class Residuals:
    """The one-step errors of some terms, for any coefficients.

    e = y - f(y, u, e) is itself a recursion, so the simulator runs it.
    """

    def __init__(self, frame: Frame, output: int, terms: list[Monomial], warmup: int) -> None:
        # A clipped output is whole again with its part beyond the bounds.
        target = [(Variable(output, 0),), (Variable(output, 0, BEYOND),)][
            : 1 + (output in frame.box)
        ]
        dictionary = Dictionary.of([*target, *terms])
        limit, noise = divergence_limit([frame.series[output]]), frame.noise_of(output)
        blank = frame.with_series(noise, np.zeros(frame.samples))
        self._simulator = Simulator(blank, dictionary, [noise], warmup, limit)
        self._structure = dictionary.monomials, np.zeros(len(dictionary), np.int64)
        self._weights = np.ones(len(dictionary))

    def of(self, coefficients: Floats) -> Floats | None:
        """Zero in each warm-up; None if the noise model makes them blow up."""
        np.negative(coefficients, out=self._weights[self._weights.size - coefficients.size :])
        row = self._simulator.run(*self._structure, self._weights)
        return self._simulator.results[0].copy() if row < 0 else None


def residuals(frame: Frame, polynomial: Polynomial, warmup: int) -> Floats | None:
    output, terms, coefficients = polynomial
    return Residuals(frame, output, terms, warmup).of(coefficients)
