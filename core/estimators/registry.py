"""Every estimator a job can name."""

from typing import Annotated

from pydantic import Field

from narxis.core.estimators.bounded import BoundedLeastSquares
from narxis.core.estimators.least_squares import LeastSquares
from narxis.core.estimators.lms import LeastMeanSquares
from narxis.core.estimators.recursive import RecursiveLeastSquares
from narxis.core.estimators.ridge import Ridge
from narxis.core.estimators.robust import Robust
from narxis.core.estimators.simulation_error import SimulationError
from narxis.core.estimators.total import TotalLeastSquares

AnyEstimator = Annotated[
    LeastSquares
    | SimulationError
    | Ridge
    | Robust
    | TotalLeastSquares
    | RecursiveLeastSquares
    | BoundedLeastSquares
    | LeastMeanSquares,
    Field(discriminator="name"),
]
