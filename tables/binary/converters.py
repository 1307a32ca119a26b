"""Rewrite a binary file in a plain form, in a process of its own.

Most readers are native code that trusts the sizes which a file declares, so a few damaged bytes
can crash them or claim gigabytes. Here that ends only this process, whose memory is capped.
"""

import json
import os
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from narxis.core.errors import InvalidInput, TooLarge
from narxis.tables.limits import DISK_FULL

Details = dict[str, Any]


class Conversion(NamedTuple):
    """One file to convert, and its limits. What comes of it is left in `folder`."""

    kind: str
    source: str
    folder: str
    sheet: str | None
    decimal: str | None
    memory: int
    seconds: float

    @property
    def plain(self) -> Path:
        return Path(self.folder, "plain")

    @property
    def outcome(self) -> Path:
        return Path(self.folder, "outcome")

    @property
    def log(self) -> Path:
        return Path(self.folder, "log")


CONVERTERS = {
    "xlsx": "workbook",
    "xls": "workbook",
    "mat": "matlab",
    "hdf5": "hdf5",
    "tdms": "tdms",
    "parquet": "parquet",
}
"""The module for each format, whose `convert` takes a `Conversion` and returns `Details`."""


def converter(kind: str) -> Callable[[Conversion], Details]:
    """Imported on first use, so that one format does not wait for the libraries of the others."""
    module = import_module(f"narxis.tables.binary.{CONVERTERS[kind]}")
    run: Callable[[Conversion], Details] = module.convert
    return run


def convert(conversion: Conversion) -> None:
    """The whole life of a child. If the disk is full, it exits with that error's number."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # A tighter limit is already set.
        resource.setrlimit(resource.RLIMIT_DATA, (conversion.memory, conversion.memory))
    try:
        # Native code reports on the descriptors, and standard output is the fork server's.
        with conversion.log.open("wb") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        conversion.outcome.write_text(json.dumps(_details(conversion)))
    except OSError as error:
        if error.errno in DISK_FULL:
            sys.exit(error.errno)
        raise


def _details(conversion: Conversion) -> Details:
    try:
        return converter(conversion.kind)(conversion)
    except InvalidInput as error:
        large = isinstance(error, TooLarge)
        return {"error": error.message, "field": error.field, "too_large": large}
