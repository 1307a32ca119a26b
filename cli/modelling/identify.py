"""One job, and its result."""

from pathlib import Path

from narxis.cli.modelling.running import Order, draw, follow, run_here, submit
from narxis.cli.terminal.display import note, show_result
from narxis.cli.terminal.output import check_target, write_json
from narxis.core.schema.result import Result
from narxis.library.display.plots import check_figure
from narxis.library.display.progress import Watcher


def run_identify(
    order: Order, server: str | None, save: Path | None, plot: Path | None, as_json: bool
) -> None:
    for target in (save, plot):
        check_target(target, order.paths)
    check_figure(plot)
    result = _on_service(order, server) if server else run_here(order, Watcher())
    if save:
        write_json(result.model, save)
    if as_json:
        write_json(result, None)
    else:
        show_result(result)
    if plot:
        draw(order, result, plot)


def _on_service(order: Order, server: str) -> Result:
    from narxis.client import Client

    with Client(server) as client:
        job = submit(order, client)
        note(f"Job {job.id}")
        return follow(job, client, Watcher())
