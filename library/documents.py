"""A model's document, from wherever it is kept."""

import json
import os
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


def is_equations(text: str) -> bool:
    # Unlike the method of Path, this takes an equation that is too long to be a file's name.
    return "(" in text and "=" in text and not os.path.exists(text)  # noqa: PTH110


def importable(source: ModelSource) -> object:
    """What `POST /v1/models` takes."""
    content: Any = source.document if isinstance(source, View) else source
    if isinstance(content, str) and is_equations(content):
        return {"equations": content.rstrip("; ").split(";")}
    if isinstance(content, list | tuple):
        return {"equations": content}
    if isinstance(content, str | os.PathLike):
        content = _saved(Path(content))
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
            f"A model is a JSON file, equations or a result, not a {type(content).__name__}."
        )
    return import_model(validated(ModelImport, content))


def _saved(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        fault = f"This is not a model in JSON ({error}). A model is what a job saves, not its data."
        raise located(InvalidInput(fault), str(path)) from None
