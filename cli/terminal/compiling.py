"""Say so when a command has to wait for the compiler."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from narxis.cli.terminal.display import note

_MESSAGE = "Compiling numerical kernels. This can take a minute, and is kept for later runs."


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Kernels that load from the cache raise no event, so a warm start stays silent."""
    said = False

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            nonlocal said
            if not said:
                said = True
                note(_MESSAGE)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
