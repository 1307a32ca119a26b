"""The simple model that a step test supports.

Its few changes cannot be spared for holding out, so low-order models are fitted to the whole free
run and compared by BIC, with the rows discounted for the correlation of the errors.
"""

import math
from itertools import product

import numpy as np

from narxis.core.auto.routes import Stop, least_squares
from narxis.core.auto.scope import Scope
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame
from narxis.core.engine.growth import Growth, Step
from narxis.core.engine.terms import Monomial, Polynomial

_HIGHEST_ORDER = 3
_FIRST_LAGS = 8
"""How many of an input's lags are tried as the first at which it acts."""
_FEWEST_ROWS = 8.0
"""However correlated the errors are, they count for so many."""


def simple_model(frame: Frame, scope: Scope, stop: Stop) -> Polynomial:
    """From first order, take the best change of one order, dead time or power until none gains."""
    output = scope.output
    linear = scope.linear_terms(_FIRST_LAGS + _HIGHEST_ORDER)
    fixed = [term for term in linear if not term or term in scope.include]
    lags = {
        signal: sorted(
            t for t in linear if len(t) == 1 and t[0].signal == signal and t not in fixed
        )
        for signal in scope.lags
    }
    past, inputs = lags.pop(output), {signal: own for signal, own in lags.items() if own}
    squares = [term * 2 for own in inputs.values() for term in own if scope.allows(term * 2)]
    dictionary = Dictionary.of([*linear, *(term for term in squares if term not in linear)])
    growth = Growth(frame, output, dictionary, dictionary.max_lag, stop)
    fitted: dict[tuple[Monomial, ...], Step] = {}

    def terms_of(shape: dict[int, tuple[int, int, int]]) -> tuple[Monomial, ...]:
        """A shape gives each signal's first place among its lags, their number, and if squared."""
        terms = [*fixed, *past[: shape[output][1]]]
        for signal, own in inputs.items():
            first, count, squared = shape[signal]
            terms += own[first : first + count]
            terms += [own[first] * 2] if squared and count and own[first] * 2 in squares else []
        return tuple(dict.fromkeys(terms))

    def fit(terms: tuple[Monomial, ...], near: Step | None) -> Step:
        if terms not in fitted:
            chosen, starts = (
                dictionary.indices(terms),
                [least_squares(frame, output, [*terms]).coefficients],
            )
            if near is not None:
                known = dict(zip(near.chosen, near.coefficients, strict=True))
                starts.append(np.array([known.get(index, 0.0) for index in chosen]))
            fitted[terms] = min(
                (growth.settle(chosen, start) for start in starts), key=lambda step: step.cost
            )
        return fitted[terms]

    shape = {output: (0, 1, 0)}
    for signal, own in inputs.items():
        onset = scope.lags[signal][0] or 1
        shape[signal] = min(sum(term[0].lag < onset for term in own), len(own) - 1), 1, 0
    best, visited = fit(terms_of(shape), None), set[tuple[int, ...]]()
    while not stop():
        changes = [{output: (0, order, 0)} for order in range(1, _HIGHEST_ORDER + 1)]
        for (signal, own), order in product(inputs.items(), range(1, _HIGHEST_ORDER + 1)):
            if abs(order - shape[output][1]) <= 1:
                places = product(range(min(len(own), _FIRST_LAGS)), range(3), (0, 1))
                changes += [
                    {output: (0, order, 0), signal: place}
                    for place in places
                    if place[1] <= order + 1
                ]
        trials = [
            (fit(terms, best), shape | change)
            for change in changes
            if (terms := terms_of(shape | change))
        ]
        closest = min((step for step, _ in trials), key=lambda step: step.cost)
        rows = max(growth.independent_rows(closest), _FEWEST_ROWS)

        def score(step: Step, rows: float = rows) -> float:
            return rows * math.log(step.cost) + len(step.chosen) * (math.log(rows) + 2)

        step, changed = min(trials, key=lambda trial: score(trial[0]))
        if not score(step) < score(best) or tuple(step.chosen) in visited:
            break
        visited.add(tuple(step.chosen))
        best, shape = step, changed
    return Polynomial(output, dictionary.terms(best.chosen), best.coefficients)
