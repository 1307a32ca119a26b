"""Entropic regression, after AlMomani, Sun and Bollt (2020)."""

import math
from itertools import takewhile
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from narxis.core.arrays import Floats
from narxis.core.engine.basis import Basis
from narxis.core.engine.criteria import criterion
from narxis.core.engine.information import Information
from narxis.core.engine.threads import in_parallel
from narxis.core.errors import InvalidInput
from narxis.core.kernels.orthogonal import EXACT, TIE
from narxis.core.schema.search import SearchReport
from narxis.core.search.space import Space
from narxis.core.search.task import Cost, Evidence
from narxis.core.selectors.base import Search, Selection, TermCount, require_room, size_warning
from narxis.core.selectors.stochastic import RandomSelector

_JITTER = 1e-8
_BATCH = 32


class Entropic(RandomSelector):
    """Add the terms whose fit tells most about the output, then drop those that tell nothing."""

    name: Literal["entropic"] = "entropic"
    neighbours: Annotated[int, Field(ge=1, le=50)] = 2
    """k of the nearest-neighbour estimate."""
    n_shuffles: Annotated[int, Field(ge=1, le=100_000)] = 200
    quantile: Annotated[float, Field(gt=0, le=1)] = 0.99
    """A term must tell more than this quantile of the shuffled outputs do."""
    linear_floor: bool = True
    """Credit a term with at least the information that its cut in the residual would mean for
    Gaussian signals. Without it, a term that is a function of the fit so far tells nothing."""
    max_terms: TermCount = 30
    max_samples: Annotated[int, Field(ge=100, le=30_000)] = 20_000
    """Information is estimated on at most this many rows, drawn at random. Fits use them all."""

    def check_search(self, rows: int, space: Space) -> None:
        require_room("max_terms", self.max_terms, space)
        if self.neighbours >= rows:
            raise InvalidInput(
                f"neighbours is {self.neighbours}, but there are only {rows} usable rows.",
                "algorithm.neighbours",
            )

    def most_terms(self) -> int:
        return self.max_terms

    def search_cost(self, rows: int, candidates: int) -> Cost:
        size = min(self.max_terms, candidates)
        each = 3e-9 * min(rows, self.max_samples) ** (5 / 3) + 1e-9 * rows * size + 1e-4
        return Cost(
            8 * rows * (size + 24 + _BATCH), each * (self.n_shuffles + size * (candidates + size))
        )

    def select(self, search: Search) -> Selection:
        regression, monitor = search.regression, search.monitor
        rows, dictionary = regression.rows.size, regression.dictionary
        noise = sum(map(regression.frame.has_noise, dictionary.terms(search.forced)))
        most = max(min(self.max_terms + noise, len(dictionary), rows // 2), len(search.forced))
        basis = Basis(regression, most + 1, monitor.stopped)
        forced = sum(basis.add(index) for index in search.forced)
        # A shift carries no information, so the constant is held in and judged by its t-test.
        constant = dictionary.index(())
        on_trial = constant is not None and constant not in search.forced and basis.add(constant)
        held = forced + on_trial

        judge = _Judge(search, basis, self)
        tolerance = judge.chance_level(self.n_shuffles, self.quantile)
        while basis.size < most + on_trial and not basis.exact and not monitor.stopped():
            best, information = judge.best_addition()
            if best is None or (information <= tolerance and basis.chosen):
                break
            basis.add(best)
            size = basis.size
            monitor.advance(size / (most + 1), "entropic regression", size, basis.rss / basis.total)
        full = basis.size == most + on_trial and self.max_terms <= most < len(dictionary)
        while basis.size > max(held, 1) and not monitor.stopped():
            position, information = judge.best_removal(held)
            if information > tolerance:
                break
            basis.drop(position)
        if on_trial and basis.size > 1:
            loss = float(np.sum(_contribution(basis, forced) ** 2))
            if loss <= max(math.log(rows) * basis.rss / rows, EXACT * basis.total):
                basis.drop(forced)
        chosen = basis.chosen[:most] or [regression.largest(monitor.stopped)]
        rss = np.array([max(basis.rss, EXACT * basis.total)])
        score = criterion("bic", rss, np.array([len(chosen)]), rows, len(dictionary))[0]
        warnings = size_warning(self.max_terms, full)
        report = SearchReport(score=score, squared_error=basis.rss)
        return Selection(chosen, Evidence(len(dictionary), report=report, warnings=warnings))


class _Judge:
    """I(y; the fit with a term | the fit without it).

    Given the fit without the term, taking it from the other two changes nothing. So what is
    estimated is the information between the residual and the term's own contribution, which stays
    visible even where the fit is within a millionth of the output.
    """

    def __init__(self, search: Search, basis: Basis, options: Entropic) -> None:
        self._basis, self._neighbours, self._floored = (
            basis,
            options.neighbours,
            options.linear_floor,
        )
        self._rng, self._stopped = search.rng, search.monitor.stopped
        rows = basis.residual.size
        self._sample = np.sort(
            self._rng.choice(rows, min(rows, options.max_samples), replace=False)
        )
        self._target = search.regression.target[self._sample]
        self._jitter = _JITTER * self._rng.standard_normal((3, self._sample.size))

    def chance_level(self, shuffles: int, quantile: float) -> float:
        """How much a shuffled output seems to tell of the output."""
        target = _standardised(self._target) + self._jitter[0]
        information = Information(target, None, self._neighbours)
        values: list[float] = []
        while len(values) < shuffles and not self._stopped():
            count = min(shuffles - len(values), _BATCH)
            values += self._each(information, [self._rng.permutation(target) for _ in range(count)])
        return max(float(np.quantile(values or [0.0], quantile)), 0.0)

    def _each(self, information: Information, signals: list[Floats]) -> list[float]:
        def estimate(index: int) -> float:
            return 0.0 if self._stopped() else information.of(signals[index])

        return in_parallel(estimate, len(signals))

    def _about(self, residual: Floats) -> tuple[Information, float]:
        """The estimator for this residual, and the unit that contributions are measured in."""
        fit, unit = self._target - residual, float(residual.std()) or 1.0
        varies = fit.std() > 1e-12 * np.abs(self._target).max()
        given = _standardised(fit) + self._jitter[1] if varies else None
        scaled = (residual - residual.mean()) / unit + self._jitter[0]
        return Information(scaled, given, self._neighbours), unit

    def _at_least(self, value: float, without: float, with_term: float) -> float:
        linear = math.log(without / max(with_term, 1e-12 * without)) / 2
        return max(value, linear) if self._floored else value

    def best_addition(self) -> tuple[int | None, float]:
        basis = self._basis
        information, unit = self._about(basis.residual[self._sample])
        best, most, count = None, -math.inf, len(basis.regression.dictionary)
        for first in range(0, count, _BATCH):
            trials, signals = [], []
            for index in takewhile(lambda _: not self._stopped(), range(count)[first:][:_BATCH]):
                _, remaining, correlation = basis.project(index)
                if remaining > 0:
                    remainder = basis.vectors[basis.size][self._sample]
                    signals.append(correlation / remaining / unit * remainder + self._jitter[2])
                    trials.append((index, basis.rss - correlation**2 / remaining))
            for (index, rss), value in zip(trials, self._each(information, signals), strict=True):
                if (value := self._at_least(value, basis.rss, rss)) > most + TIE:
                    best, most = index, value
        return best, most

    def best_removal(self, held: int) -> tuple[int, float]:
        basis = self._basis

        def information_in(place: int) -> float:
            if self._stopped():
                return math.inf
            contribution = _contribution(basis, held + place)
            share = float(contribution @ contribution)
            if share <= EXACT * basis.total:
                return -math.inf
            information, unit = self._about((basis.residual + contribution)[self._sample])
            value = information.of(contribution[self._sample] / unit + self._jitter[2])
            return self._at_least(value, basis.rss + share, basis.rss)

        values = in_parallel(information_in, basis.size - held)
        return held + int(np.argmin(values)), min(values)


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))


def _contribution(basis: Basis, position: int) -> Floats:
    """What the fit would lose without the term at `position`."""
    triangle = basis.triangle
    direction = triangle.inverse[position]
    direction = direction / np.linalg.norm(direction)
    weights = direction * (direction @ triangle.projections)
    return np.asarray(weights @ basis.vectors[: direction.size])
