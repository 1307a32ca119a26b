"""Whether this process is compiling or loading kernels, which is no job's fault."""

from typing import Any

from numba.core import event


class _Depth(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        # A list, because several threads may enter at once and `+=` is not atomic.
        self.entered: list[None] = []

    def on_start(self, _: Any) -> None:
        self.entered.append(None)

    def on_end(self, _: Any) -> None:
        del self.entered[-1:]


_depth = _Depth()
event.register("numba:compiler_lock", _depth)


def is_compiling() -> bool:
    return bool(_depth.entered)
