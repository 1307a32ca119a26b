"""How the default job does on the logs of `logs`."""

import math
from typing import NamedTuple

from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.prediction import PredictOptions
from narxis.core.schema.result import Result
from testbed.logs import log

CLOSE = 0.06
"""The RRSE against the truth within which a model counts as right."""


class Scored(NamedTuple):
    result: Result
    rrse: float
    right: bool
    """Close to the truth, or said to be unidentifiable where it is."""


def scored(plant: str, condition: str, seed: int, **options) -> Scored:
    logged, truth, identifiable = log(plant, condition, seed)
    result = identify(Problem(Record(logged), JobOptions(seed=seed, **options)))
    run = predict_arrays(result.model, Record(truth), PredictOptions())
    rrse = math.inf if run.diverged_at is not None else run.metrics["y"].rrse
    warned = any(finding.kind == "weak_excitation" for finding in result.data_check.findings)
    return Scored(result, rrse, rrse <= CLOSE or (warned and not identifiable))
