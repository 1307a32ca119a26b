"""What stands in for work that a stopped job has no more time for."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from narxis.core.engine.design import Design, in_err_order, leading_terms
from narxis.core.engine.frame import Frame
from narxis.core.engine.terms import Monomial, Polynomial, longest_lag
from narxis.core.errors import InvalidInput
from narxis.core.progress.monitor import Monitor, Overdue
from narxis.core.search.space import Space

Outcome = TypeVar("Outcome")

_WORK = 1e8
"""Multiplications for one hurried fit of all the outputs: a few hundredths of a second."""
_ROWS_PER_TERM = 4
_OFFERED, _TAKEN = 24, 6
"""The terms of a stopgap: enough for a second-order model with a few inputs."""


def in_time(
    work: Callable[[list[Design]], Outcome], designs: Sequence[Design], monitor: Monitor
) -> Outcome:
    """`work` on the designs, or on a sample of their rows if the job falls overdue first."""
    if all(one.frame.samples <= _affordable(one.frame, len(one.terms)) for one in designs):
        return work([*designs])
    with suppress(Overdue):
        return work([design.watched(monitor.check_in) for design in designs])
    return work([_on_a_sample(design) for design in designs])


def ordered_in_time(design: Design, monitor: Monitor) -> Design:
    return in_time(lambda own: in_err_order(own[0]), [design], monitor)


def _affordable(frame: Frame, terms: int) -> int:
    per_row = frame.outputs * (terms**2 + 10 * len(frame.series) + 100)
    return max(int(_WORK / per_row), _ROWS_PER_TERM * terms)


def _on_a_sample(design: Design) -> Design:
    frame, warmup = design.frame, design.warmup
    spans = frame.sampled(warmup, _affordable(frame, len(design.terms))).spans(warmup)
    sample = Design(frame.pieces(spans, warmup), design.output, design.terms, warmup)
    sample.guess = design.guess
    return sample


def stopgap(frame: Frame, output: int, space: Space) -> Polynomial:
    """For an output that no search has reached. The coefficients are left at zero."""
    terms = space.include or _simplest(frame, output, space)
    return Polynomial(output, terms, np.zeros(len(terms)))


def _simplest(frame: Frame, output: int, space: Space) -> list[Monomial]:
    """The best few of the latest values of the output and the inputs."""
    own = [v for v in space.variables if v.signal == output or v.signal >= frame.outputs]
    own.sort(key=lambda variable: (variable.lag, variable.signal))
    excluded = set(space.exclude)
    linear: list[Monomial] = [*[()] * space.constant, *((variable,) for variable in own)]
    if not (offered := [term for term in linear if term not in excluded][:_OFFERED]):
        if not len(dictionary := space.dictionary()):
            raise InvalidInput("These options leave no simple term. Allow more.", "candidates")
        return dictionary.terms([0])
    sample = _on_a_sample(Design(frame, output, offered, longest_lag(offered)))
    return leading_terms(sample, max(min(_TAKEN, sample.rows.size // _ROWS_PER_TERM), 1))
