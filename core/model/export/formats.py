"""A model as a file for other tools. Signal names only ever appear as escaped text."""

from collections.abc import Callable
from typing import NamedTuple

from narxis.core.errors import InvalidInput
from narxis.core.model.export.c import CExport
from narxis.core.model.export.latex import latex_source
from narxis.core.model.export.matlab import matlab_source
from narxis.core.model.export.python import python_source
from narxis.core.model.kind import Kind
from narxis.core.model.kinds import kind_of
from narxis.core.schema.export import ExportOptions
from narxis.core.schema.model import Model


class Exported(NamedTuple):
    text: str
    media_type: str
    filename: str
    """A valid module or function name in the file's language."""


def _c(kind: Kind, options: ExportOptions) -> CExport:
    return CExport(kind, options.prefix, options.precision == "single")


_FORMATS: dict[str, tuple[Callable[[Kind, ExportOptions], str], str, str]] = {
    "json": (
        lambda kind, _: kind.model.model_dump_json(indent=2) + "\n",
        "application/json",
        "json",
    ),
    "python": (lambda kind, _: python_source(kind), "text/x-python", "py"),
    "c": (lambda kind, options: _c(kind, options).source(), "text/x-c", "c"),
    "header": (lambda kind, options: _c(kind, options).header(), "text/x-c", "h"),
    "matlab": (lambda kind, options: matlab_source(kind, options.prefix), "text/x-matlab", "m"),
    "latex": (lambda kind, _: latex_source(kind), "application/x-tex", "tex"),
}


def export(model: Model, options: ExportOptions) -> Exported:
    write, media_type, suffix = _FORMATS[options.format]
    if options.precision == "single" and suffix not in ("c", "h"):
        raise InvalidInput("Only C and its header come in single precision.", "precision")
    return Exported(write(kind_of(model), options), media_type, f"{options.prefix}_model.{suffix}")
