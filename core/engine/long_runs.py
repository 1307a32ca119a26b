"""Free runs that are long enough to be made side by side."""

import threading
from collections.abc import Callable

import numpy as np

from narxis.core.arrays import Bools, Floats
from narxis.core.engine.threads import in_parallel
from narxis.core.kernels.structures import Memo, RunPlan, Subsets, error_share, revise

LONG_RUN = 20_000
"""Rows from which a free run is worth handing to another thread."""


class LongRuns:
    """Makes the runs that scoring has put off. `subsets` must not prune."""

    def __init__(
        self, subsets: Subsets, run: RunPlan, memo: Memo, abandon: Callable[[], bool]
    ) -> None:
        self._subsets, self._run, self._memo, self._abandon = subsets, run, memo, abandon
        self._scratch, self._has_run = threading.local(), False

    def fill_in(self, agents: Bools, shares: Floats) -> None:
        """Replace each NaN among the agents' error shares, there and in the memo."""
        waiting = np.flatnonzero(np.isnan(shares))
        structures, places = np.unique(agents[waiting], axis=0, return_inverse=True)
        # The largest go first, so that the threads end together.
        order = np.argsort(-structures.sum(axis=1), kind="stable")
        found = np.empty(order.size)
        found[order] = in_parallel(lambda i: self._share(structures[order[i]]), order.size)
        shares[waiting] = found[places]
        revise(self._memo, structures, found)

    def _share(self, bits: Bools) -> float:
        if self._has_run and self._abandon():
            return np.inf
        self._has_run, run = True, self._run
        if not hasattr(self._scratch, "run"):
            values, results = run.values.copy(), run.results.copy()
            self._scratch.run = run._replace(values=values, results=results, put_off=False)
        memo = Memo.empty(self._memo.salts, 1)
        return error_share(self._subsets, self._scratch.run, memo, bits.copy())
