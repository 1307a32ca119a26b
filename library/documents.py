"""A model's document, from wherever it is kept."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from narxis.core.errors import InvalidInput
from narxis.core.schema.model import Model, ModelImport
from narxis.library.arguments.plain import located, validated
from narxis.library.view import View

ModelSource = str | os.PathLike[str] | Sequence[str] | Mapping[str, Any] | BaseModel | View[Any]
"""A saved model or result, typed equations, or a model or result in memory."""
# Up to a semicolon that is not inside a quoted name.
_EQUATION = re.compile(r"(?:`[^`]*`|[^;])+")


def is_equations(text: str) -> bool:
    # Unlike the method of Path, this takes an equation that is too long to be a file's name.
    return "=" in text and not text.endswith(".json") and not os.path.exists(text)  # noqa: PTH110


def importable(source: ModelSource) -> object:
    """What `POST /v1/models` takes."""
    content: Any = source.document if isinstance(source, View) else source
    if isinstance(content, str) and content.startswith("{") and content.rstrip().endswith("}"):
        content = _parsed(content, "")
    if isinstance(content, str) and is_equations(content):
        return {"equations": _EQUATION.findall(content.rstrip("; "))}
    if isinstance(content, list | tuple):
        return {"equations": content}
    if isinstance(content, str | os.PathLike):
        content = _parsed(Path(content).read_bytes(), str(content))
    if isinstance(content, Mapping):
        return content.get("model", content)
    return getattr(content, "model", content)


def read_model(source: ModelSource) -> Model:
    from narxis.core.model.importing import import_model

    content = importable(source)
    if isinstance(content, Model):
        # The service adds fields of its own.
        content = content.model_dump(include=set(Model.model_fields))
    elif not isinstance(content, Mapping):
        raise InvalidInput(
            f"A model is JSON, equations or a result, but this is of type {type(content).__name__}."
        )
    return import_model(validated(ModelImport, content))


def _parsed(text: str | bytes, place: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        fault = f"This is not a model in JSON ({error}). A model is what a job saves, not its data."
        raise located(InvalidInput(fault), place) from None
