"""Packages that are installed only on request."""

import importlib
from typing import Any


def extra(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ImportError(f"This needs the extra {name!r}: pip install {name}") from error
