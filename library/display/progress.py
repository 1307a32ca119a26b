"""A search's progress bar, and a Ctrl-C that keeps its best model."""

import signal
import threading
import time
from collections.abc import Callable
from typing import Any, Self

from narxis.core.progress.observer import Observer
from narxis.core.schema.progress import Progress
from narxis.library.display.notes import overwrite

OnProgress = Callable[[Progress], object]

# Work that ends sooner is likely one of many calls in a loop, which Ctrl-C must break.
LONG_WORK_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 30


class Watcher(Observer):
    """While it is entered, the first Ctrl-C asks for the best model so far and the second raises.

    For the first `quiet` seconds it draws nothing, and Ctrl-C raises at once.
    """

    def __init__(self, quiet: float = 0.0, on_progress: OnProgress | None = None) -> None:
        self.title, self.interrupted = "", False
        self._on_progress, self._started = on_progress, time.monotonic()
        self._quiet_until = self._next_drawing = self._started + quiet
        self._drawn = False
        self._handler: Any = None

    def __enter__(self) -> Self:
        # A program that handles the signal itself keeps it.
        handler = signal.getsignal(signal.SIGINT)
        free = handler is signal.default_int_handler or isinstance(handler, signal.Handlers)
        if free and threading.current_thread() is threading.main_thread():
            self._handler = signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if self._handler is not None:
            signal.signal(signal.SIGINT, self._handler)
        if self._drawn:
            overwrite("")

    def report(self, progress: Progress) -> None:
        if self._on_progress:
            self._on_progress(progress)
        elif (now := time.monotonic()) >= self._next_drawing:
            self._next_drawing, self._drawn = now + _REDRAW_SECONDS, True
            bar = "━" * round(progress.fraction * _BAR_WIDTH)
            figures = f"{progress.fraction:4.0%} {now - self._started:3.0f} s"
            overwrite(f"{bar:·<{_BAR_WIDTH}} {figures}  {self.title}{progress.stage}")

    def should_stop(self) -> bool:
        return self.interrupted

    def _interrupt(self, *_: object) -> None:
        if self.interrupted or time.monotonic() < self._quiet_until:
            raise KeyboardInterrupt
        self.interrupted = True


def watching_long_work(progress: bool | OnProgress) -> Watcher:
    return Watcher(LONG_WORK_SECONDS, progress if callable(progress) else None)
