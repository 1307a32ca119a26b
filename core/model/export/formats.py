"""A model as a file for other tools. Signal names only ever appear as escaped text."""

from collections.abc import Callable
from typing import NamedTuple

from narxis.core.errors import InvalidInput
from narxis.core.model.export.c import c_source
from narxis.core.model.export.latex import latex_source
from narxis.core.model.export.matlab import matlab_source
from narxis.core.model.export.python import python_source
from narxis.core.model.kind import Kind
from narxis.core.model.kinds import kind_of
from narxis.core.schema.model import ExportFormat, Model

__all__ = ["ExportFormat", "Exported", "export"]


class Exported(NamedTuple):
    text: str
    media_type: str
    filename: str
    """A valid module or function name in the file's language, free of users' text."""


_FORMATS: dict[str, tuple[Callable[[Kind], str], str, str]] = {
    "json": (lambda kind: kind.model.model_dump_json(indent=2) + "\n", "application/json", "json"),
    "python": (python_source, "text/x-python", "py"),
    "c": (c_source, "text/x-c", "c"),
    "matlab": (matlab_source, "text/x-matlab", "m"),
    "latex": (lambda kind: latex_source(kind.model), "application/x-tex", "tex"),
}


def export(model: Model, format: ExportFormat) -> Exported:
    if format not in _FORMATS:
        raise InvalidInput(f"The formats are {', '.join(_FORMATS)}.", "format")
    write, media_type, suffix = _FORMATS[format]
    return Exported(write(kind_of(model)), media_type, f"narxis_model.{suffix}")
