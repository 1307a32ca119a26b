"""Errors as one line and an exit status."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import typer

BAD_INPUT, FAILED = 2, 1
_FLAGS = {"outputs": "--output", "inputs": "--input or --no-inputs"} | {
    name: f"--{name}" for name in ("horizon", "warmup", "initial", "forecast", "interval")
}


def printable(text: str) -> str:
    """With control codes spelled out, so that users' text cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda code: ascii(code[0])[1:-1], text)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the command with a message where the fault is not the program's."""
    try:
        yield
    except Exception as error:
        if (explained := _explained(error)) is None:
            raise
        typer.echo(f"Error: {printable(explained[0])}", err=True)
        raise typer.Exit(explained[1]) from None


def _located(field: str | None, message: str) -> str:
    if not field:
        return message
    message = message.removeprefix(f"{field}: ")
    if signal := re.fullmatch(r"\w+(?:\.\d+)?\.signals\.(.+)\.column", field):
        return f"{signal[1]}=FILE:COLUMN: {message}"
    return f"{_FLAGS.get(field, field)}: {message}"


def _explained(error: Exception) -> tuple[str, int] | None:
    from pydantic import ValidationError

    from narxis.client import NarxisError, Refused
    from narxis.core.errors import InvalidInput

    if isinstance(error, InvalidInput):
        return _located(error.field, error.message), BAD_INPUT
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        reason = "There is no such option." if first["type"] == "extra_forbidden" else first["msg"]
        return _located(place, reason), BAD_INPUT
    if isinstance(error, typer.BadParameter):
        return error.message, BAD_INPUT
    if isinstance(error, Refused) and error.status in (400, 404, 413, 422):
        return _located(error.field, error.detail), BAD_INPUT
    if isinstance(error, NarxisError):
        return str(error), FAILED
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}", BAD_INPUT
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows or candidates.", FAILED
    return None
