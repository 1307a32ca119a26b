"""The model that a command names."""

import json
import os
from pathlib import Path

from narxis.core.errors import InvalidInput
from narxis.core.schema.model import Model, ModelImport


def load_model(name: str, server: str | None) -> Model:
    """From typed equations, an exported model or a saved result, or the server."""
    path = Path(name)
    # Unlike the method of Path, this takes an equation that is too long to be a file's name.
    if os.path.exists(name):  # noqa: PTH110
        return _imported(_saved(path))
    if "(" in name and "=" in name:
        return _imported({"equations": name.rstrip("; ").split(";")})
    if path.suffix:
        raise InvalidInput("There is no such file.", name)
    if not server:
        raise InvalidInput("There is no such file. For a stored model, give --server.", name)
    from narxis.client import Client

    with Client(server) as client:
        return Model.model_validate(client.model(name).model_dump(exclude={"id"}))


def _saved(path: Path) -> object:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"This is not a model in JSON: {error}", str(path)) from None
    is_result = isinstance(content, dict) and "model" in content
    return content["model"] if is_result else content


def _imported(content: object) -> Model:
    from narxis.core.model.importing import import_model

    return import_model(ModelImport.model_validate(content))
