"""One equation's chosen terms on the data, ready for an estimator."""

import copy
from collections.abc import Callable
from functools import cached_property

from narxis.core.arrays import Floats, Ints
from narxis.core.engine.basis import Basis, Triangle
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.forward import Forward
from narxis.core.engine.frame import Frame
from narxis.core.engine.regression import Regression
from narxis.core.engine.terms import Monomial, Polynomial


class Design:
    """The terms in a fixed order, fitted from row `warmup` of each stretch on."""

    def __init__(
        self,
        frame: Frame,
        output: int,
        terms: list[Monomial],
        warmup: int,
        triangle: Triangle | None = None,
    ) -> None:
        self.frame = frame
        self.output = output
        self.terms = terms
        self.warmup = warmup
        self._triangle = triangle
        self._start: Basis | None = None
        self.guess: dict[Monomial, float] = {}
        """Coefficients from the search, for an estimator that needs somewhere to start."""
        self.check_in: Callable[[], bool] = bool
        """Called between the steps of long work on this design, which it may end by raising."""

    def watched(self, check_in: Callable[[], bool]) -> "Design":
        design = copy.copy(self)
        design.check_in = check_in
        return design

    @cached_property
    def rows(self) -> Ints:
        return self.frame.rows(self.warmup)

    @cached_property
    def regression(self) -> Regression:
        return Regression(self.frame, self.output, Dictionary.of(self.terms), self.rows)

    @property
    def total(self) -> float:
        """The `total` of the triangle, without factoring anything."""
        return Basis(self.regression, 0).total

    @property
    def has_noise(self) -> bool:
        return any(self.frame.has_noise(term) for term in self.terms)

    @property
    def triangle(self) -> Triangle:
        """The QR factor of the terms. A dependent term gets a unit row, and so coefficient 0."""
        if self._triangle is None:
            basis = self._start.branch(self.regression) if self._start else self._empty_basis()
            basis.add_all(self._places(noise=True) if self._start else range(len(self.terms)))
            self._triangle = basis.triangle.spread(basis.chosen, len(self.terms))
        return self._triangle

    def factored(self) -> "Design":
        """Itself, with the triangle worked out now."""
        self._triangle = self.triangle
        return self

    def _places(self, noise: bool) -> list[int]:
        return [i for i, term in enumerate(self.terms) if self.frame.has_noise(term) == noise]

    def _empty_basis(self) -> Basis:
        self.check_in()
        return Basis(self.regression, len(self.terms), self.check_in)

    def process_basis(self) -> Basis:
        """The factorisation of the terms that no change in the residuals touches."""
        basis = self._empty_basis()
        basis.add_all(self._places(noise=False))
        return basis

    def with_residuals(self, residuals: Floats, start: Basis | None = None) -> "Design":
        """Given the `process_basis` to `start` from, only the noise terms are factored anew."""
        frame = self.frame.with_series(self.frame.noise_of(self.output), residuals)
        design = Design(frame, self.output, self.terms, self.warmup)
        design._start, design.check_in = start, self.check_in
        return design

    def polynomial(self, coefficients: Floats) -> Polynomial:
        return Polynomial(self.output, self.terms, coefficients)


def leading_terms(design: Design, most: int) -> list[Monomial]:
    """The first that forward selection takes, and at least one."""
    forward = Forward(design.regression, most, design.check_in)
    forward.grow(most)
    return [design.terms[index] for index in forward.chosen or [0]]


def in_err_order(design: Design) -> Design:
    """The same terms as forward selection would take them, with the noise terms last."""
    noise = [term for term in design.terms if design.frame.has_noise(term)]
    process = sorted(set(design.terms) - set(noise), key=lambda term: (len(term), term))
    if not process:
        return design
    design.check_in()
    regression = Regression(design.frame, design.output, Dictionary.of(process), design.rows)
    forward = Forward(regression, len(process), design.check_in)
    forward.grow(len(process))
    order = list(dict.fromkeys([*forward.chosen, *range(len(process))]))
    terms = [process[index] for index in order] + sorted(noise, key=lambda term: (len(term), term))
    triangle = forward.triangle if forward.size == len(terms) else None
    return Design(design.frame, design.output, terms, design.warmup, triangle)
