"""Run a job in this process or on a service."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from narxis.cli.modelling.files import Files
from narxis.cli.modelling.models import load_model
from narxis.cli.terminal.display import note
from narxis.core.errors import InvalidInput
from narxis.core.schema.job import Job
from narxis.core.schema.result import Result
from narxis.library.arguments.columns import Columns
from narxis.library.arguments.options import roles_in, spelled_out
from narxis.library.arguments.roles import Roles
from narxis.library.arguments.sources import Sources
from narxis.library.data import LocalData, notes_on
from narxis.library.display.plots import plot_result
from narxis.library.display.progress import Watcher

if TYPE_CHECKING:
    from narxis.client import Client, Dataset

_TAKEN_AS_EXPERIMENTS = (
    "Warning: the files were taken as experiments on one signal, with no input. "
    "If they are an input and an output, write u=FILE y=FILE."
)


class Order(NamedTuple):
    """A job as a command gives it."""

    training: Files
    test: Files | None
    options: dict[str, Any]

    @property
    def paths(self) -> list[Path]:
        return self.training.paths + (self.test.paths if self.test else [])


def job_options(given: dict[str, Any], refit: str | None, server: str | None) -> dict[str, Any]:
    if not refit:
        return spelled_out(given)
    from narxis.library.refit import refit_job

    return spelled_out(refit_job(load_model(refit, server), given))


def run_here(order: Order, watcher: Watcher) -> Result:
    from narxis.library.display.compiling import announcing_compilation
    from narxis.library.job import LocalJob

    training, test, options = order
    job = LocalJob.of(
        training.data, options | {"test_data": test and test.data, "read": training.read}
    )
    _tell(job.notes, job.doubtful)
    with watcher, announcing_compilation():
        return job.run(watcher)


def submit(order: Order, client: "Client") -> Job:
    """Each file is uploaded once. A mistake leaves none of them on the service."""
    from narxis.client import Refused

    def upload(path: Path | Columns) -> "Dataset":
        try:
            dataset = client.upload(path, **order.training.read)
        except Refused as error:
            if error.status not in (413, 422):
                raise
            raise InvalidInput(error.detail, str(path)) from None
        _tell(notes_on(path, dataset))
        return dataset

    sources = Sources(upload, lambda: roles_in(order.options))
    try:
        data = sources.of(order.training.data)
        test: dict[str, Any] = {"test_data": sources.of(order.test.data)} if order.test else {}
        _tell([], sources.doubtful)
        return client.submit(data, **order.options | test)
    except (Refused, InvalidInput):
        for dataset in sources.stored:
            client.delete_dataset(dataset.id)
        raise


def follow(job: Job, client: "Client", watcher: Watcher) -> Result:
    def show(state: Job) -> None:
        stage = state.progress.stage or state.status
        watcher.report(state.progress.model_copy(update={"stage": stage}))
        if watcher.interrupted and not (state.cancel_requested or state.ended):
            client.cancel(state)

    with watcher:
        return client.wait(job, on_progress=show)


def draw(order: Order, result: Result, path: Path) -> None:
    local = LocalData(Roles(result.model.outputs, result.model.inputs), order.training.read)
    record = local.record((order.test or order.training).data)
    plot_result(result, record, order.test is not None, path)


def _tell(notes: Iterable[str], doubtful: bool = False) -> None:
    for remark in notes:
        note(remark)
    if doubtful:
        note(_TAKEN_AS_EXPERIMENTS, "yellow")
