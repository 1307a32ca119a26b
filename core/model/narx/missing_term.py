"""Look for one plain term that an equation clearly lacks."""

import math

import numpy as np

from narxis.core.assessment.verdict import MissingTerm
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.output_error import OutputError, Structure
from narxis.core.engine.prediction import process_part
from narxis.core.engine.regression import Regression
from narxis.core.engine.terms import Variable, longest_lag
from narxis.core.engine.translation import factors_of
from narxis.core.judging.folds import thinned
from narxis.core.schema.notation import term_text
from narxis.core.search.task import Fit

_ROWS, _ROWS_PER_TERM = 1_000, 10
_LAGS, _DEGREE, _MOST_CANDIDATES = 4, 3, 500
_CLEAR = 0.75
"""The term must cut the error to this share."""


def missing_term(fit: Fit, by_free_run: bool) -> MissingTerm | None:
    """By the error that the equation was fitted to. No input is tried at lag 0."""
    design, output = fit.design, fit.design.output
    signals = [output, *range(design.frame.outputs, len(design.frame.names))]
    sizes = ((lags, degree) for degree in range(_DEGREE, 0, -1) for lags in range(_LAGS, 1, -1))
    lags, degree = next(
        ((n, d) for n, d in sizes if math.comb(n * len(signals) + d, d) <= _MOST_CANDIDATES), (1, 1)
    )
    warmup = max(lags, longest_lag(design.terms))
    if design.frame.rows(warmup).size < _ROWS_PER_TERM * (len(design.terms) + 1):
        return None
    frame, model = (
        thinned(design.frame, warmup, _ROWS),
        design.polynomial(fit.estimate.coefficients),
    )
    model = process_part(frame, model) if by_free_run else model
    variables = [Variable(signal, lag) for signal in signals for lag in range(1, lags + 1)]
    others = Dictionary.polynomial(variables, degree, True).without(model.terms)
    dictionary, size = Dictionary.of(model.terms).joined(others), len(model.terms)
    if by_free_run:
        objective = OutputError(frame, dictionary, [output], warmup)
        every = Structure(dictionary.monomials, np.zeros(len(dictionary), np.int64))
        padded = np.append(model.coefficients, np.zeros(len(others)))
        ran = not math.isinf(objective.cost(every, padded))
        if (jacobian := objective.jacobian(every, padded) if ran else None) is None:
            return None
        columns, errors = jacobian.T, objective.errors
    else:
        regression = Regression(frame, output, dictionary, frame.rows(warmup))
        columns, errors = regression.columns(), regression.target
    with np.errstate(all="ignore"):
        basis = np.linalg.qr(np.nan_to_num(columns[:size].T))[0].T
        errors, rest = errors - (basis @ errors) @ basis, columns[size:]
        norms = np.einsum("ij,ij->i", rest, rest)
        left = norms - ((rest @ basis.T) ** 2).sum(axis=1)
        gains = np.nan_to_num(
            (rest @ errors) ** 2 / np.where(left > 1e-10 * norms, left, np.inf) / (errors @ errors)
        )
    if not gains.size or (share := math.sqrt(max(1 - gains.max(), 0))) > _CLEAR:
        return None
    return MissingTerm(term_text(factors_of(others.terms([int(gains.argmax())])[0], frame)), share)
