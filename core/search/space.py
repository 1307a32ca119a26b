"""From the `candidates` options to the terms that one equation may have."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame
from narxis.core.engine.terms import TRANSFORMS, Monomial, Variable, longest_lag
from narxis.core.engine.translation import factors_of, monomial_of
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.limits import MAX_CANDIDATES, MAX_VARIABLES
from narxis.core.schema.candidates import Candidates, Lags, Terms
from narxis.core.schema.notation import parse_term, term_text

DEFAULT_LAGS = 2
DEFAULT_DEGREE = 2


class Offer(NamedTuple):
    """Candidates, built and ready to search."""

    process: Dictionary
    """With every forced term."""
    noise: list[Monomial]
    include: list[Monomial]
    warmup: int


@dataclass(frozen=True)
class Space:
    """The polynomial in `variables` up to `degree`, with terms forced in and out."""

    variables: list[Variable]
    degree: int
    constant: bool
    noise: list[Variable]
    include: list[Monomial]
    exclude: list[Monomial]
    has_noise: bool
    """Whether any candidate or forced term holds a residual."""

    @property
    def size(self) -> int:
        """The number of candidates, to within the terms forced in and out."""
        process = math.comb(len(self.variables) + self.degree, self.degree) - (not self.constant)
        return process + len(self.noise) * (1 + len(self.variables) * (self.degree > 1))

    @property
    def max_lag(self) -> int:
        return longest_lag([tuple(self.variables), tuple(self.noise), *self.include])

    def dictionary(self) -> Dictionary:
        """The process candidates and every forced term."""
        dictionary = Dictionary.polynomial(self.variables, self.degree, self.constant)
        if self.exclude:
            dictionary = dictionary.without(self.exclude)
        extra = [term for term in self.include if dictionary.index(term) is None]
        return dictionary.joined(Dictionary.of(extra)) if extra else dictionary

    def offer(self) -> Offer:
        return Offer(self.dictionary(), self.noise_terms(), self.include, self.max_lag)

    def noise_terms(self) -> list[Monomial]:
        """The unforced noise candidates: e alone and, above degree 1, times each variable."""
        terms: list[Monomial] = [(noise,) for noise in self.noise]
        if self.degree > 1:
            terms += [(variable, noise) for noise in self.noise for variable in self.variables]
        settled = {*self.include, *self.exclude}
        return [term for term in terms if term not in settled]


def listed(lags: Lags) -> list[int]:
    return sorted(set(lags)) if isinstance(lags, list) else list(range(1, lags + 1))


def given_lags(candidates: Candidates, frame: Frame) -> list[list[int] | None]:
    """Each signal's lags; None where the user has set none."""
    lags: list[list[int] | None] = []
    outputs, inputs = frame.names[: frame.outputs], frame.names[frame.outputs :]
    for kind, names in (("output", outputs), ("input", inputs)):
        field, setting = f"candidates.{kind}_lags", getattr(candidates, f"{kind}_lags")
        by_name = setting if isinstance(setting, dict) else dict.fromkeys(names, setting)
        _require_known(by_name, names, f"{kind}s", field)
        lags += [None if by_name.get(name) is None else listed(by_name[name]) for name in names]
    if any(0 in (own or ()) for own in lags[: frame.outputs]):
        raise InvalidInput("An output's lags start at 1.", "candidates.output_lags")
    return lags


def _require_known(given: Iterable[str], names: list[str], kind: str, field: str) -> None:
    for name in given:
        if name not in names:
            known = ", ".join(names) or "there are none"
            raise InvalidInput(f"{name!r} is not one of the {kind}: {known}.", field)


def _parsed(terms: Terms, frame: Frame, output: int, option: str) -> list[Monomial]:
    field = f"candidates.{option}"
    if isinstance(terms, dict):
        _require_known(terms, frame.names[: frame.outputs], "outputs", field)
        terms = terms.get(frame.names[output], [])
    parsed = (monomial_of(parse_term(text, field), frame, output, field) for text in terms)
    return list(dict.fromkeys(parsed))


def space_of(candidates: Candidates, frame: Frame, output: int) -> Space:
    """The space for one output, with the defaults for whatever is left out."""
    if candidates.terms is not None:
        return _fixed_space(candidates, candidates.terms, frame, output)
    if candidates.start is not None:
        raise InvalidInput("`start` applies only with `terms`.", "candidates.start")
    transforms = candidates.transforms or {}
    _require_known(transforms, frame.names, "signals", "candidates.transforms")
    variables = [
        Variable(signal, lag, TRANSFORMS.index(transform))
        for signal, lags in enumerate(given_lags(candidates, frame))
        for transform in dict.fromkeys([None, *transforms.get(frame.names[signal], [])])
        for lag in (listed(DEFAULT_LAGS) if lags is None else lags)
    ]
    noise = [Variable(frame.noise_of(output), lag) for lag in listed(candidates.noise_lags or 0)]
    if any(variable.lag == 0 for variable in noise):
        raise InvalidInput("Noise lags start at 1.", "candidates.noise_lags")
    include = _parsed(candidates.include, frame, output, "include")
    exclude = _parsed(candidates.exclude, frame, output, "exclude")
    for term in set(include) & set(exclude):
        name = term_text(factors_of(term, frame))
        raise InvalidInput(f"{name} is both included and excluded.", "candidates.exclude")
    degree = candidates.degree or DEFAULT_DEGREE
    has_noise = bool(noise) or any(map(frame.has_noise, include))
    return Space(variables, degree, candidates.constant, noise, include, exclude, has_noise)


def _fixed_space(candidates: Candidates, terms: Terms, frame: Frame, output: int) -> Space:
    if candidates != Candidates(terms=terms, start=candidates.start):
        raise InvalidInput(
            "`terms` fixes the whole structure; leave out the other candidate options.",
            "candidates.terms",
        )
    if not (fixed := _parsed(terms, frame, output, "terms")):
        raise InvalidInput(f"List the terms for {frame.names[output]!r}.", "candidates.terms")
    if candidates.start is not None:
        given, field = candidates.start.coefficients, "candidates.start.coefficients"
        _require_known(given, frame.names[: frame.outputs], "outputs", field)
        if len(given.get(frame.names[output], fixed)) != len(fixed):
            raise InvalidInput("Give one coefficient for each distinct term.", field)
    return Space([], 1, False, [], fixed, [], any(map(frame.has_noise, fixed)))


def require_searchable(space: Space) -> None:
    """Refuse a space that is past the limits, before anything is built."""
    if len(space.variables) > MAX_VARIABLES or space.size > MAX_CANDIDATES:
        raise TooLarge(
            f"{len(space.variables):,} lagged signals at degree {space.degree} give "
            f"{space.size:,} candidates; the limits are {MAX_VARIABLES:,} lagged signals and "
            f"{MAX_CANDIDATES:,} candidates. Lower the degree or the lags.",
            "candidates",
        )
