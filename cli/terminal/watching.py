"""A search's progress bar, and a Ctrl-C that keeps its best model."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars

from narxis.cli.terminal.display import messages
from narxis.core.progress.observer import Observer
from narxis.core.schema.progress import Progress


class Watcher(Observer):
    def __init__(self, bar: bars.Progress) -> None:
        self._bar, self._task = bar, bar.add_task("starting", total=1.0)
        self.interrupted = False

    def report(self, progress: Progress) -> None:
        self._bar.update(self._task, completed=progress.fraction, description=progress.stage)

    def should_stop(self) -> bool:
        return self.interrupted


@contextmanager
def watching() -> Iterator[Watcher]:
    """The first Ctrl-C asks for the best model so far, and the second ends the command."""
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    console = messages()
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        watcher = Watcher(bar)

        def interrupt(*_: object) -> None:
            watcher.interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        before = signal.signal(signal.SIGINT, interrupt)
        try:
            yield watcher
        finally:
            signal.signal(signal.SIGINT, before)
