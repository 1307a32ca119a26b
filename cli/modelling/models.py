"""The model that a command names."""

from pathlib import Path

from narxis.core.errors import InvalidInput
from narxis.core.schema.model import Model
from narxis.library.documents import is_equations, read_model


def load_model(name: str, server: str | None) -> Model:
    """From typed equations, an exported model or a saved result, or the server."""
    if is_equations(name) or Path(name).exists():
        return read_model(name)
    if Path(name).suffix:
        raise InvalidInput("There is no such file.", name)
    if not server:
        raise InvalidInput("There is no such file. For a stored model, give --server.", name)
    from narxis.client import Client

    with Client(server) as client:
        return read_model(client.model(name))
