"""The long series that the page plots, thinned to what a screen can show."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request

from narxis.api.bodies import with_json
from narxis.api.dependencies import Owner, Services
from narxis.api.web.thinning import Series, thinned
from narxis.core.arrays import Floats
from narxis.core.data.signals import require_columns
from narxis.core.engine.frame import Frame
from narxis.core.errors import InvalidInput
from narxis.core.job.problem import Problem, check, diagnosed
from narxis.core.model.kinds import kind_of
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.base import Options, Report
from narxis.core.schema.model import Model
from narxis.core.schema.prediction import PredictOptions
from narxis.core.schema.result import Score
from narxis.tables.sources.source import Data

MAX_PLOTTED = 12

Part = Literal["training", "test"]
Row = Annotated[int, Query(ge=0)]
LastRow = Annotated[int | None, Query(ge=0)]

router = APIRouter(prefix="/web")


class FitPlot(Report):
    """One output and the model's free run, by row of the prepared data."""

    measured: Series
    simulated: Series
    error: Series

    @classmethod
    def of(cls, measured: Floats, simulated: Floats, start: int, stop: int | None) -> "FitPlot":
        return cls(
            measured=thinned(measured, start, stop),
            simulated=thinned(simulated, start, stop),
            error=thinned(measured - simulated, start, stop),
        )


class RunRequest(Options):
    data: Data


class RunPlot(Report):
    """A model's free run on other data."""

    fit: FitPlot
    score: Score
    warnings: list[str]


@router.get("/datasets/{dataset_id}/signals")
async def signals(
    dataset_id: str,
    column: Annotated[list[str], Query(max_length=MAX_PLOTTED)],
    owner: Owner,
    services: Services,
    start: Row = 0,
    stop: LastRow = None,
) -> list[Series]:
    def read() -> list[Series]:
        columns = services.datasets.load(owner, dataset_id).columns
        require_columns(column, list(columns), "column")
        return [thinned(columns[name], start, stop) for name in column]

    return await services.heavy(read)


@router.get("/jobs/{job_id}/fit")
async def fit(
    job_id: str,
    output: str,
    owner: Owner,
    services: Services,
    part: Part = "training",
    start: Row = 0,
    stop: LastRow = None,
) -> FitPlot:
    def run() -> FitPlot:
        model_id = services.jobs.get(owner, job_id).model_id
        if model_id is None:
            raise InvalidInput("The job has no model to run.", "job_id")
        model, problem = services.models.get(owner, model_id), services.jobs.problem(owner, job_id)
        return FitPlot.of(*_measured_and_simulated(model, problem, part, output), start, stop)

    return await services.heavy(run)


@router.post("/models/{model_id}/run")
async def run_on_other_data(
    model_id: str,
    output: str,
    request: Request,
    owner: Owner,
    services: Services,
    start: Row = 0,
    stop: LastRow = None,
) -> RunPlot:
    """Unlike a prediction, the reply is short however long the record is."""

    def run(body: RunRequest, _: bytes) -> RunPlot:
        model = services.models.get(owner, model_id)
        require_columns([output], model.outputs, "output")
        record = services.datasets.record(owner, body.data, "data", model.outputs, model.inputs)
        predicted = predict_arrays(model, record, PredictOptions())
        measured = predicted.data.record.columns[output]
        return RunPlot(
            fit=FitPlot.of(measured, predicted.outputs[output], start, stop),
            score=predicted.metrics[output],
            warnings=predicted.warnings,
        )

    return await with_json(request, services, RunRequest, run)


def _measured_and_simulated(
    model: Model, problem: Problem, part: Part, output: str
) -> tuple[Floats, Floats]:
    """The same free run that the result scores."""
    require_columns([output], model.outputs, "output")
    checked, _ = diagnosed(check(problem))
    record = checked.training if part == "training" else checked.test
    if record is None:
        raise InvalidInput("The job has no test data.", "part")
    frame = Frame.of(record, model.outputs, model.inputs)
    run = kind_of(model).dynamics().free_run(frame, model.max_lag)
    return record.columns[output], run.outputs[model.outputs.index(output)]
