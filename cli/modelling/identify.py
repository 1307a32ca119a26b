"""Run a job in this process or on a service."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from narxis.cli.modelling.files import Files
from narxis.cli.modelling.models import load_model
from narxis.cli.modelling.plots import check_figure, plot_result
from narxis.cli.terminal.display import note, show_result
from narxis.cli.terminal.output import check_target, write_out
from narxis.cli.terminal.watching import watching
from narxis.core.errors import InvalidInput
from narxis.core.schema.job import Job
from narxis.core.schema.result import Result
from narxis.tables.table import TableDescription

if TYPE_CHECKING:
    from narxis.client import Client

_TAKEN_AS_EXPERIMENTS = (
    "Warning: the files were taken as experiments on one signal, with no input. "
    "If they are an input and an output, write u=FILE y=FILE."
)


def run_identify(
    training: Files,
    test: Files | None,
    options: dict[str, Any],
    refit: str | None,
    server: str | None,
    save: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    for target in (save, plot):
        check_target(target, training.paths + (test.paths if test else []))
    check_figure(plot)
    if refit:
        from narxis.core.job.refit import refit_options

        kept = refit_options(load_model(refit, server)).model_dump(mode="json", exclude_unset=True)
        preparation = kept.get("preparation", {}) | options.get("preparation", {})
        options = kept | options | {"preparation": preparation}
    if "algorithm" in options and isinstance(options["algorithm"], dict):
        options["algorithm"].setdefault("name", "auto")
    result = _remote(training, test, options, server) if server else _local(training, test, options)
    if save:
        write_out(result.model.model_dump_json(indent=2) + "\n", save)
    if as_json:
        write_out(result.model_dump_json(indent=2) + "\n", None)
    else:
        show_result(result)
    if len(training.paths) > 1 and not result.model.inputs and "inputs" not in options:
        note(_TAKEN_AS_EXPERIMENTS, "yellow")
    if plot:
        plot_result(result, training, test, plot)


def _local(training: Files, test: Files | None, given: dict[str, Any]) -> Result:
    from narxis.cli.terminal.compiling import announcing_compilation
    from narxis.core.job.identify import identify
    from narxis.core.job.options import JobOptions
    from narxis.core.job.problem import Problem

    options = JobOptions.model_validate(given)
    data = training.record(options.outputs, options.inputs)
    test_data = test.record(options.outputs, options.inputs, "test_data") if test else None
    for files in filter(None, (training, test)):
        for path, table in files.tables.items():
            _note_reading(path, table.description)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with watching() as watcher, announcing_compilation():
        return identify(Problem(data, options, test_data), watcher, cores or 1)


def _remote(training: Files, test: Files | None, options: dict[str, Any], server: str) -> Result:
    from narxis.client import Client

    with Client(server) as client:
        job = _submit(client, training, test, options)
        note(f"Job {job.id}")
        with watching() as watcher:

            def follow(state: Job) -> None:
                stage = state.progress.stage or state.status
                watcher.report(state.progress.model_copy(update={"stage": stage}))
                if watcher.interrupted and not (state.cancel_requested or state.ended):
                    client.cancel(state.id)

            return client.wait(job.id, on_progress=follow)


def _submit(client: "Client", training: Files, test: Files | None, options: dict[str, Any]) -> Job:
    """Each file is uploaded once. A mistake leaves none of them on the service."""
    from narxis.client import Refused

    ids: dict[Path, str] = {}
    try:
        for files in filter(None, (training, test)):
            for path in (path for path in files.paths if path not in ids):
                dataset = files.upload(client, path)
                ids[path] = dataset.id
                _note_reading(path, dataset)
        options = options | {"test_data": test and test.data(ids)}
        return client.submit(training.data(ids), **options)
    except (Refused, InvalidInput):
        for dataset_id in ids.values():
            client.delete_dataset(dataset_id)
        raise


def _note_reading(path: Path, description: TableDescription) -> None:
    for remark in description.reading.notes:
        note(f"{path}: {remark}")
