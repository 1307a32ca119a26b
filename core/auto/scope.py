"""The candidate sets that `auto` tries, within the user's bounds and what the data supports."""

import math
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from narxis.core.auto.support import (
    HIGHEST_POWER,
    LONGEST_DELAY,
    centre,
    distinct_powers,
    reach,
    rounded,
)
from narxis.core.data.sampling import sorted_sample
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame
from narxis.core.engine.terms import Monomial, Variable, longest_lag
from narxis.core.kernels.transforms import ABS, SIGN
from narxis.core.preparation.check.dead_time import dead_time
from narxis.core.schema.candidates import Candidates
from narxis.core.search.space import Offer, Space, given_lags, space_of

LONGEST_ORDER = 16
_SAMPLED_ROWS = 20_000
_NOISE_LAGS = 4
_LONGEST_NOISE_MODEL = 6
_KNOT_QUANTILES = (0.15, 0.35, 0.5, 0.65, 0.85)


class Family(NamedTuple):
    """Products up to `degree` of each signal's first `order` lags, and more lags on their own."""

    order: int
    degree: int
    linear_order: int = 0
    centred: bool = True
    shape: Literal["plain", "input", "hinge", "switch"] = "plain"
    """`input` multiplies only inputs, which cannot upset stability; `hinge` adds abs(x - knot);
    `switch` adds abs and sign about zero, times each variable."""

    @property
    def transforms(self) -> bool:
        return self.shape in ("hinge", "switch")


class Scope:
    """What one output's equation may be made of. Other outputs count only if `coupled`."""

    def __init__(self, frame: Frame, output: int, candidates: Candidates, coupled: bool) -> None:
        self.frame, self.output = frame, output
        self._given: Space = space_of(candidates, frame, output)
        self.include = self._given.include
        self._degree, self._noise_given = candidates.degree, candidates.noise_lags is not None
        self.may_shape = candidates.transforms is None and self._degree != 1
        inputs = list(range(frame.outputs, len(frame.names)))
        signals = [*(range(frame.outputs) if coupled else [output]), *inputs]
        rows = frame.rows(0)
        self._samples = {s: sorted_sample(frame.series[s][rows], _SAMPLED_ROWS) for s in signals}
        self._powers = {s: distinct_powers(self._samples[s]) for s in inputs}
        # Terms that the user has named, or ruled out, mean the raw signals.
        may_centre = candidates.constant and not (self.include or self._given.exclude)
        self._centres = {s: centre(self._samples[s]) if may_centre else 0.0 for s in signals}
        self.centring_matters = any(self._centres.values())
        self.far_from_zero = any(
            abs(self._centres[s]) > 5 * self._samples[s].std() for s in signals
        )

        self._reach = max(reach(frame, 0.75), min(4, reach(frame, 0.5)))
        given = given_lags(candidates, frame)
        self._bounded = all(given[signal] is not None for signal in signals)
        self._lags = {s: self._usable_lags(s, given[s], inputs) for s in signals}
        self.warmup = longest_lag([tuple(self.variables(LONGEST_ORDER, False)), *self.include])
        self.dictionary = cache(self._dictionary)
        self.offer = cache(self._offer)

    def _usable_lags(self, signal: int, given: list[int] | None, inputs: list[int]) -> list[int]:
        """The lags in the order in which they come into play."""
        frame, is_input = self.frame, signal in inputs
        if is_input and not self._powers[signal]:
            return []
        longest = min(reach(frame, 0.7), LONGEST_DELAY) if given is None else max([0, *given])
        delay = 0
        if is_input and longest > 4:
            others = [other for other in inputs if other != signal]
            delay = dead_time(frame, self.output, signal, others[:20], longest)
        if given is not None:
            late = [lag for lag in given if lag >= delay]
            return late + sorted(set(given) - set(late), reverse=True)
        first = delay if is_input else 1
        lags = list(range(first, min(delay + LONGEST_ORDER, max(self._reach, delay + 3)) + 1))
        # A slow start can pass for a dead time, so longer orders also reach back before it.
        return lags[:5] + list(range(delay - 1, max(delay - 4, -1), -1)) + lags[5:]

    def variables(self, order: int, centred: bool) -> list[Variable]:
        """Each signal's first `order` lags; one more for an input that does not start at 1."""
        return [
            Variable(signal, lag, transform, self._centres[signal] * (centred and not transform))
            for signal, lags in self._lags.items()
            for transform in sorted({0, *self._transforms(signal)})
            for lag in lags[: order + (signal in self._powers and lags[:1] != [1])]
        ]

    def _transforms(self, signal: int) -> set[int]:
        return {v.transform for v in self._given.variables if v.signal == signal}

    def linear_terms(self, order: int, centred: bool = True) -> list[Monomial]:
        return self._allowed([(), *((v,) for v in self.variables(order, centred))])

    def _allowed(self, terms: list[Monomial]) -> list[Monomial]:
        given = self._given
        kept = [
            term
            for term in terms
            if (term or given.constant)
            and all(term.count(v) <= self._powers.get(v.signal, HIGHEST_POWER) for v in term)
        ]
        forced = [term for term in self.include if not self.frame.has_noise(term)]
        excluded = set(given.exclude)
        return [term for term in dict.fromkeys(forced + kept) if term not in excluded]

    def bounded(self, family: Family) -> Family:
        """The family as the user's options leave it, so that equal ones can be told."""
        longest = max(map(len, self._lags.values()))
        return family._replace(
            order=min(family.order, longest),
            degree=min(family.degree, self._degree or family.degree),
            linear_order=min(max(family.order, family.linear_order), longest),
            centred=family.centred and self.centring_matters,
        )

    def _terms(self, family: Family, most: int) -> list[Monomial]:
        def factors(order: int) -> list[Variable]:
            variables = self.variables(order, family.centred)
            return [v for v in variables if family.shape != "input" or v.signal in self._powers]

        order, degree = family.order, family.degree
        while math.comb(len(factors(order)) + degree, degree) > most and degree > 1:
            order, degree = (order - 1, degree) if order > 1 else (order, degree - 1)
        variables = factors(order)
        products = Dictionary.polynomial(variables, degree, True)
        terms = self.linear_terms(family.linear_order, family.centred)
        terms += products.terms(range(len(products)))
        shaped = [
            variable
            for base in self.variables(family.order, family.centred)
            for variable in self._shapes(base, family.shape)
        ]
        terms += [(variable,) for variable in shaped]
        if family.shape == "switch":
            pairs = sorted((tuple(sorted((a, b))) for a in shaped for b in variables), key=_lags)
            terms += pairs[:most]
        return self._allowed(terms)

    def _shapes(self, variable: Variable, shape: str) -> list[Variable]:
        samples = self._samples[variable.signal]
        if shape in ("plain", "input") or self._powers.get(variable.signal, 2) < 2:
            return []
        if shape == "hinge":
            knots = {rounded(knot, samples) for knot in np.quantile(samples, _KNOT_QUANTILES)}
            return [variable._replace(transform=ABS, offset=knot) for knot in sorted(knots)]
        pivot = 0.0 if samples.min() < 0 < samples.max() else rounded(samples.mean(), samples)
        # The sign of an output would make the free-run error jump as the coefficients move.
        transforms = (ABS, SIGN) if variable.signal in self._powers else (ABS,)
        return [variable._replace(transform=code, offset=pivot) for code in transforms]

    def _dictionary(self, family: Family, most: int) -> Dictionary:
        return Dictionary.of(self._terms(family, most))

    def _offer(self, centred: bool, most: int) -> Offer:
        """One wide set for the joint search: long and linear, short and of high degree."""
        families = [Family(4, 3, LONGEST_ORDER), Family(8, 2), Family(2, self._degree or 5)]
        if self._bounded or self._degree:
            longest = max(map(len, self._lags.values())) if self._bounded else 4
            families.append(Family(longest, self._degree or 3, longest))
        terms = {
            term
            for family in families
            for term in self._terms(self.bounded(family._replace(centred=centred)), most)
        }
        ordered = sorted({*terms, *self.include}, key=lambda term: (len(term), term))
        noise, residual = self._given.noise, self.frame.noise_of(self.output)
        if not self._noise_given:
            lags = range(1, min(_NOISE_LAGS, max(self.warmup, 1)) + 1)
            noise = [Variable(residual, lag) for lag in lags]
        partners = Space(
            self.variables(4, centred), self._degree or 2, False, noise, self.include,
            self._given.exclude, True,
        )  # fmt: skip
        warmup = longest_lag([*ordered, tuple(noise)])
        return Offer(Dictionary.of(ordered), partners.noise_terms(), self.include, warmup)

    def noise_terms(self, longest: int) -> list[Monomial]:
        """The residuals that may be added to a finished model whose lags reach `longest`."""
        residual, given = self.frame.noise_of(self.output), self._given
        usual = [
            Variable(residual, lag) for lag in range(1, min(longest, _LONGEST_NOISE_MODEL) + 1)
        ]
        offered = given.noise if self._noise_given else usual
        return [(noise,) for noise in offered if (noise,) not in [*given.exclude, *self.include]]


def _lags(term: Monomial) -> int:
    return sum(variable.lag for variable in term)
