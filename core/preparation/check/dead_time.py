"""Find each input's dead time."""

import math

import numpy as np

from narxis.core.data.sampling import sampled_rows
from narxis.core.engine.basis import Basis
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame
from narxis.core.engine.regression import Regression
from narxis.core.engine.terms import Monomial, Variable
from narxis.core.kernels.orthogonal import EXACT

_WINDOW = 3
_OUTPUT_LAGS = 3
_MOST_ROWS = 4000
_EVIDENCE = 25.0
"""How much N ln(RSS) must fall for a dead time to beat none."""


def dead_time(frame: Frame, output: int, signal: int, others: list[int], longest: int) -> int:
    """The lag at which a short window of `signal` best adds to a model of the other signals.

    The window also holds squares, so that an even nonlinearity does not hide the input. Returns 0
    unless a late window is clearly better than every early one.
    """
    rows = frame.rows(longest + _WINDOW)
    rows = rows[sampled_rows(rows.size, _MOST_ROWS)]
    known: list[Monomial] = [(), *((Variable(output, lag),) for lag in range(1, _OUTPUT_LAGS + 1))]
    known += [(Variable(other, lag),) for other in others for lag in (1, 2)]
    if rows.size < 4 * (len(known) + 2 * _WINDOW):
        return 0
    centre = float(frame.series[signal][rows].mean())
    lagged = [Variable(signal, lag, 0, centre) for lag in range(longest + _WINDOW)]
    scanned = [term for variable in lagged for term in ((variable,), (variable, variable))]
    regression = Regression(frame, output, Dictionary.of([*known, *scanned]), rows)
    basis = Basis(regression, len(known))
    size = sum(basis.add(index) for index in range(len(known)))
    columns = regression.columns()[len(known) :]
    columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-300
    columns -= (columns @ basis.vectors[:size].T) @ basis.vectors[:size]
    gram, correlation = columns @ columns.T, columns @ basis.residual
    windows = 2 * np.arange(longest + 1)[:, np.newaxis] + np.arange(2 * _WINDOW)
    grams = gram[windows[:, :, np.newaxis], windows[:, np.newaxis]] + 1e-10 * np.eye(2 * _WINDOW)
    fitted = np.linalg.solve(grams, correlation[windows][..., np.newaxis])[..., 0]
    rss = basis.rss - (fitted * correlation[windows]).sum(axis=1)
    misfit = rows.size * np.log(np.maximum(rss, max(1e-9 * basis.rss, EXACT * basis.total)))
    if misfit[:_WINDOW].min() - misfit.min() < _EVIDENCE + 2 * math.log(longest + 1):
        return 0
    # The earliest window that is about as good, so that the response's first sample is in reach.
    margin = 0.1 * (misfit[:_WINDOW].min() - misfit.min())
    return int(np.argmax(misfit <= misfit.min() + margin))
