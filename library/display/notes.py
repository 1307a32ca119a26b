"""Lines on standard error. Users' text is never read as control codes."""

import re
import shutil
import sys


def printable(text: str) -> str:
    """With control codes spelled out, so that users' text cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda code: ascii(code[0])[1:-1], text)


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook, where a line can be written over."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


def overwrite(text: str) -> None:
    """Replace the last line. A notebook knows carriage returns, and no other cursor codes."""
    if _is_watched():
        width = shutil.get_terminal_size().columns - 1
        line = printable(text)[:width].ljust(width)
        print(f"\r{line}", end="" if text else "\r", file=sys.stderr, flush=True)
