"""Select terms by what they do for the free-run error."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from narxis.core.arrays import Floats, Ints
from narxis.core.engine.criteria import independent_rows
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame
from narxis.core.engine.output_error import OutputError, Structure
from narxis.core.kernels.orthogonal import EXACT

_TRIALS = 3
_DEGREE_DISCOUNT = 0.7
_TOLERANCE = 1e-3


class Step(NamedTuple):
    """Places in the dictionary, with coefficients that minimise the free-run cost."""

    chosen: list[int]
    coefficients: Floats
    cost: float


class Growth:
    """Add the term whose sensitivity best matches the free-run error, refit, and repeat.

    After each addition, terms that have come to matter less than the new one are dropped.
    """

    def __init__(
        self,
        frame: Frame,
        output: int,
        dictionary: Dictionary,
        warmup: int,
        abandon: Callable[[], bool] = bool,
    ) -> None:
        self._dictionary, self._abandon = dictionary, abandon
        self._output = output
        self._forced: set[int] = set()
        self._objective = OutputError(frame, dictionary, [output], warmup)
        self._preference: Floats = _DEGREE_DISCOUNT ** np.maximum(dictionary.degrees - 1, 0)
        self._floor = EXACT * float(np.sum(self._objective.measured**2))

    def hold(self, forced: Sequence[int], barred: Sequence[int] = ()) -> None:
        """Never drop the `forced` terms, and never add the `barred` ones."""
        self._preference[list(barred)] = 0.0
        self._forced = set(forced)

    def _structure(self, chosen: list[int] | Ints) -> Structure:
        return Structure(self._dictionary.monomials[chosen], np.zeros(len(chosen), np.int64))

    def fit(self, chosen: list[int], start: Floats, iterations: int = 8) -> Step:
        structure = self._structure(chosen)
        end = self._objective.minimise(structure, start, iterations, _TOLERANCE, self._abandon)
        return Step(chosen, end.coefficients, max(end.cost, self._floor))

    def settle(self, chosen: list[int], start: Floats) -> Step:
        """Fit from a start that may diverge, by weakening its feedback until it does not."""
        terms = self._dictionary.terms(chosen)
        delays = np.array([sum(v.lag for v in t if v.signal == self._output) for t in terms])
        for decay in (1.0, 0.97, 0.8, 0.0):
            step = self.fit(chosen, start * decay**delays, 20)
            if math.isfinite(step.cost):
                break
        return step

    def independent_rows(self, step: Step) -> float:
        """What the rows are worth as evidence, given how the step's errors are correlated."""
        objective = self._objective
        objective.cost(self._structure(step.chosen), step.coefficients)
        return independent_rows(objective.errors[objective.rows])

    def path(self, step: Step) -> Iterator[Step]:
        """Ever better models. Each depends only on the one before it."""
        while self._floor < step.cost < math.inf and not self._abandon():
            trials = [
                self.fit(
                    [*step.chosen, *added], np.append(step.coefficients, [0.0] * len(added)), 4
                )
                for added in self._promising(step)
            ]
            best = min(trials, key=lambda trial: trial.cost, default=step)
            if not best.cost < step.cost * (1 - 2 / self._objective.rows.size):
                return
            best = self.fit(best.chosen, best.coefficients)
            gain = (step.cost - best.cost) / (len(best.chosen) - len(step.chosen))
            allowed = best.cost + 0.5 * min(gain, 0.1 * best.cost)
            while (smaller := self.without_weakest(best, allowed)) is not None:
                best = smaller
            step = best
            yield step

    def _promising(self, step: Step) -> list[list[int]]:
        """A few additions to try, found by forward selection on the linearised run."""
        objective, size = self._objective, len(step.chosen)
        rest = np.delete(np.arange(len(self._dictionary)), step.chosen)
        objective.cost(self._structure(step.chosen), step.coefficients)
        padded = np.append(step.coefficients, np.zeros(rest.size))
        every = self._structure(np.append(step.chosen, rest))
        if (jacobian := objective.jacobian(every, padded, self._abandon)) is None:
            return []
        others = jacobian[:, size:]
        with np.errstate(over="ignore", invalid="ignore"):
            norms = np.einsum("ij,ij->j", others, others)
        if not (rest.size and np.isfinite(norms).all()) or self._abandon():
            return []
        basis = qr(jacobian[:, :size], mode="economic", check_finite=False)[0].T
        if self._abandon():
            return []
        errors = objective.errors - (basis @ objective.errors) @ basis
        products = np.vstack((errors, basis)) @ others
        correlation, overlaps = products[0], products[1:]
        remaining = norms - np.einsum("ij,ij->j", overlaps, overlaps)

        def gains() -> Floats:
            usable = remaining > 1e-11 * norms
            drops: Floats = correlation**2 / np.where(usable, remaining, np.inf)
            return drops * self._preference[rest]

        first = gains()
        ranked = np.argsort(-first, kind="stable")[:_TRIALS]
        additions = [[int(rest[index])] for index in ranked if first[index] > 0]
        batch = 1 + size // 12
        if batch > 1 and additions:
            together: list[int] = []
            while len(together) < batch and gains().max() > 0 and not self._abandon():
                index = int(gains().argmax())
                column = others[:, index] - (basis @ others[:, index]) @ basis
                column /= np.linalg.norm(column)
                basis, overlap = np.vstack((basis, column)), column @ others
                correlation -= overlap * (column @ errors)
                remaining -= overlap**2
                together.append(int(rest[index]))
            additions[-1:] = [together] if together else []
        return additions

    def without_weakest(self, step: Step, allowed: float) -> Step | None:
        """The refitted model without its least useful term, if its cost stays within `allowed`."""
        if len(step.chosen) <= max(len(self._forced), 1) or math.isinf(step.cost):
            return None
        structure = self._structure(step.chosen)
        self._objective.cost(structure, step.coefficients)
        jacobian = self._objective.jacobian(structure, step.coefficients, self._abandon)
        covariance = None if jacobian is None else self._objective.inverse_curvature(jacobian)
        if covariance is None:
            return None
        losses = step.coefficients**2 / covariance.diagonal()
        losses[[index in self._forced for index in step.chosen]] = np.inf
        weakest = int(losses.argmin())
        if step.cost + losses[weakest] > allowed:
            return None
        shift = covariance[weakest] * step.coefficients[weakest] / covariance[weakest, weakest]
        chosen = step.chosen[:weakest] + step.chosen[weakest + 1 :]
        smaller = self.fit(chosen, np.delete(step.coefficients - shift, weakest), 4)
        return smaller if smaller.cost <= allowed else None
