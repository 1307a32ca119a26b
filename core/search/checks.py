"""Refuse data on which a space of terms cannot be fitted."""

import numpy as np

from narxis.core.arrays import Ints
from narxis.core.engine.basis import Basis
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame
from narxis.core.engine.regression import Regression
from narxis.core.engine.terms import Variable
from narxis.core.engine.translation import factors_of
from narxis.core.errors import InvalidInput
from narxis.core.kernels.transforms import fill_channel
from narxis.core.schema.notation import term_text
from narxis.core.search.space import Space

_FEWEST_ROWS = 4
_WIDEST_EXPONENT = 280


def check_space(frame: Frame, output: int, space: Space) -> int:
    """Returns the number of rows that the lags leave."""
    rows = frame.rows(space.max_lag)
    needed = max(_FEWEST_ROWS, len(space.include) + 2)
    if rows.size < needed:
        longest = int(np.diff(frame.stretches).max(initial=0))
        raise InvalidInput(
            f"Too few rows for the lags: a lag of {space.max_lag} leaves {rows.size} usable rows "
            f"(the longest unbroken stretch has {longest}), and {needed} are needed. Send more "
            "data or lower the lags.",
            "data",
        )
    target = frame.series[output][rows]
    if target.min() == target.max():
        raise InvalidInput(
            f"The output {frame.names[output]!r} is constant ({target[0]:g}) on the usable rows, "
            "so there is nothing to model. Check the column.",
            "outputs",
        )
    _check_magnitudes(frame, output, space)
    _check_something_varies(frame, output, space, rows)
    if space.include:
        _check_independent(frame, output, space)
    return rows.size


def _check_magnitudes(frame: Frame, output: int, space: Space) -> None:
    variables = [Variable(output, 0), *space.variables, *(v for t in space.include for v in t)]
    channel = np.empty(frame.samples)
    degree = max([space.degree, *map(len, space.include)])
    # A score squares the product of a term and the output.
    bound = 10.0 ** (_WIDEST_EXPONENT / (2 * degree + 2))
    for signal, transform, offset in sorted({(v.signal, v.transform, v.offset) for v in variables}):
        fill_channel(frame.series[signal], offset, transform, channel)
        size = np.fmax.reduce(np.abs(channel))
        if size > bound or 0 < size < 1 / bound:
            name = term_text(factors_of((Variable(signal, 0, transform, offset),), frame))
            raise InvalidInput(
                f"{name} reaches a magnitude of {size:.3g}; at degree {degree} it must stay "
                f"between {1 / bound:.0e} and {bound:.0e}. Rescale the signal.",
                "data",
            )


def _check_something_varies(frame: Frame, output: int, space: Space, rows: Ints) -> None:
    if space.constant and () not in space.exclude:
        return
    linear = [(variable,) for variable in space.variables if (variable,) not in space.exclude]
    terms = [term for term in [*linear, *space.include] if not frame.has_noise(term)]
    dictionary = Dictionary.of(terms) if terms or not space.exclude else space.dictionary()
    if not (len(dictionary) and Regression(frame, output, dictionary, rows).squared_norms.any()):
        raise InvalidInput(
            "No candidate term is left that is not zero on this data. Allow the constant, or "
            "more lags.",
            "candidates",
        )


def _check_independent(frame: Frame, output: int, space: Space) -> None:
    terms = [term for term in space.include if not frame.has_noise(term)]
    regression = Regression(frame, output, Dictionary.of(terms), frame.rows(space.max_lag))
    basis = Basis(regression, len(terms))
    basis.add_all(range(len(terms)))
    independent = set(basis.chosen)
    for index, term in enumerate(terms):
        if index not in independent:
            raise InvalidInput(
                f"On this data {term_text(factors_of(term, frame))} is zero or a combination of "
                "the terms listed before it, so its coefficient cannot be told. Remove it.",
                "candidates",
            )
