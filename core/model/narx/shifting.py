"""Equations rewritten for deviations from an operating point, so that no large terms cancel."""

import math
from collections import defaultdict
from itertools import product

from narxis.core.errors import TooLarge
from narxis.core.schema.model import Equation, Factor, Model, Term

_MOST_TERMS = 20_000


def shifted(model: Model, centres: dict[str, float]) -> Model:
    """The process terms alone, for signals that have had their `centres` taken off."""
    terms = [term for equation in model.equations for term in equation.terms]
    if sum(math.prod(f.power + 1 for f in term.factors) for term in terms) > _MOST_TERMS:
        message = f"Multiplied out, the model has over {_MOST_TERMS:,} terms. Use double precision."
        raise TooLarge(message, "precision")
    continuation = model.continuation
    if continuation:
        bounds = {
            name: (low - centres[name], high - centres[name])
            for name, (low, high) in continuation.bounds.items()
        }
        continuation = continuation.model_copy(update={"bounds": bounds})
    equations = [_multiplied_out(equation, centres) for equation in model.equations]
    return model.model_copy(update={"equations": equations, "continuation": continuation})


def _multiplied_out(equation: Equation, centres: dict[str, float]) -> Equation:
    sums: dict[tuple[Factor, ...], list[float]] = defaultdict(list)
    sums[()].append(-centres[equation.output])
    for term in equation.terms:
        for choice in product(*(_binomial(one, centres[one.signal]) for one in term.factors)):
            factors = tuple(factor for _, factor in choice if factor)
            sums[factors].append(term.coefficient * math.prod(weight for weight, _ in choice))
    terms = [
        Term.model_construct(name="", factors=list(factors), coefficient=math.fsum(parts))
        for factors, parts in sums.items()
    ]
    return equation.model_copy(update={"terms": terms, "noise_terms": []})


def _binomial(factor: Factor, centre: float) -> list[tuple[float, Factor | None]]:
    """The factor as a weighted sum of factors in the deviation. None stands for 1."""
    if factor.transform:
        return [(1.0, factor.model_copy(update={"offset": factor.offset - centre}))]
    rest, power = centre - factor.offset, factor.power
    return [
        (
            math.comb(power, kept) * math.prod([rest] * (power - kept)),
            Factor(signal=factor.signal, lag=factor.lag, power=kept) if kept else None,
        )
        for kept in range(0 if rest else power, power + 1)
    ]
