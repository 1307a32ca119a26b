"""The error of a model on blocks that it was not fitted to."""

from collections.abc import Sequence

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.frame import Frame
from narxis.core.judging.dynamics import Dynamics


def held_out_errors(
    blocks: Sequence[Frame], model: Dynamics, warmup: int, spread: Floats
) -> list[float]:
    """Each block's free-run RMSE over the outputs' `spread`; infinite where the run diverges."""
    outputs, errors = model.outputs, []
    for block in blocks:
        run = model.free_run(block, warmup)
        misses = run.outputs - [block.series[output] for output in outputs]
        if run.diverged_at is not None:
            errors.append(np.inf)
        else:
            errors.append(float(np.mean(np.sqrt(np.nanmean(misses**2, axis=1)) / spread[outputs])))
    return errors
