"""A dictionary bound to data: the candidate matrix, without the matrix."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame
from narxis.core.engine.threads import sum_over_rows
from narxis.core.kernels.products import Columns, fill_columns, weighted_sums


class Regression:
    """Explain `output` at `rows` by the dictionary's terms."""

    def __init__(
        self, frame: Frame, output: int, dictionary: Dictionary, rows: Ints | None = None
    ) -> None:
        self.frame = frame
        self.output = output
        self.dictionary = dictionary
        self.rows = frame.rows(dictionary.max_lag) if rows is None else rows

    @cached_property
    def target(self) -> Floats:
        return self.frame.series[self.output][self.rows]

    @cached_property
    def layout(self) -> Columns:
        dictionary = self.dictionary
        values, wiring = dictionary.channel_values(self.frame), (dictionary.source, dictionary.lag)
        return Columns(values, *wiring, dictionary.monomials, self.rows, np.empty((0, 0)))

    def columns(self, part: slice = slice(None), with_target: bool = False) -> Floats:
        """Terms x rows, for a part of the rows."""
        monomials, rows = self.dictionary.monomials, self.rows[part]
        columns = np.empty((len(monomials) + with_target, rows.size))
        fill_columns(*self.layout[:3], monomials, rows, columns)
        if with_target:
            columns[-1] = self.target[part]
        return columns

    def correlate(self, weights: Floats, abandon: Callable[[], bool] = bool) -> Floats:
        """Every term's weighted sum. Meaningless once `abandon` says True."""
        return self._sums(weights, False, abandon)

    def _sums(self, weights: Floats, squared: bool, abandon: Callable[[], bool]) -> Floats:
        layout, plan, count = self.layout, self.dictionary.plan, len(self.dictionary)

        def part(start: int, stop: int) -> Floats:
            if abandon():
                return np.zeros(count)
            return weighted_sums(layout, plan, weights, start, stop, squared)

        return sum_over_rows(part, weights.size, count)

    @cached_property
    def squared_norms(self) -> Floats:
        return self._sums(np.ones(self.rows.size), True, bool)
