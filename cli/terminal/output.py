"""Write what a command made, and never over what it read."""

import sys
from collections.abc import Iterable
from pathlib import Path

from pydantic_core import to_json

from narxis.core.errors import InvalidInput


def check_target(path: Path | None, sources: Iterable[Path]) -> None:
    """Refuse, before the work is done, a file that cannot or must not be written."""
    if path is None:
        return
    if not path.parent.is_dir() or path.is_dir():
        raise InvalidInput("This is not a file in an existing folder.", str(path))
    if path.exists() and any(path.resolve() == source.resolve() for source in sources):
        raise InvalidInput("The command reads this file, so it will not overwrite it.", str(path))


def write_json(document: object, path: Path | None) -> None:
    write_out(to_json(document, indent=2).decode() + "\n", path)


def write_out(text: str, path: Path | None, sources: Iterable[Path] = ()) -> None:
    """To the file, or else to standard output; always UTF-8."""
    check_target(path, sources)
    if path:
        path.write_bytes(text.encode())
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
