"""The base of the library's objects."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel

Document = TypeVar("Document", bound=BaseModel)


class View(Generic[Document]):
    """Adds methods to a document of the service's, whose fields are its attributes."""

    def __init__(self, document: Document) -> None:
        self.document = document

    def __getattr__(self, name: str) -> Any:
        # Special names are the view's own affair, and a copy has no document at first.
        if name.startswith("_") or name == "document":
            raise AttributeError(name)
        return getattr(self.document, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *type(self.document).model_fields]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.document == other.document
