"""Models. Each stands alone, so it outlives the job and the data that it came from."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, select

from narxis.core.schema.base import Report
from narxis.core.schema.model import Model
from narxis.store.database import Database, Now
from narxis.store.errors import NotFound
from narxis.store.owners import charge
from narxis.store.paging import Window, page_of
from narxis.store.settings import Settings
from narxis.store.tables import models, new_id, require_id


class ModelSummary(Report):
    """Enough of a model to know it by."""

    id: str
    created_at: datetime
    equations: list[str]


class ModelPage(Report):
    """Models, newest first."""

    items: list[ModelSummary]
    next_cursor: str | None = None


_model = models.c
_OWN = (_model.id == bindparam("model_id"), _model.owner == bindparam("holder"))
_GET = select(_model.document).where(*_OWN)
_DELETE = delete(models).where(*_OWN).returning(_model.size)
_ADD = insert(models).values(created_at=Now())


def add_models(connection: Connection, owner: str, documents: dict[str, str]) -> None:
    """Store each document under its id. The caller has charged their lengths to the owner."""
    rows = [
        {"id": model_id, "owner": owner, "size": len(document), "document": document}
        for model_id, document in documents.items()
    ]
    connection.execute(_ADD, rows)


@dataclass(frozen=True)
class Models:
    database: Database
    settings: Settings

    def add(self, owner: str, model: Model) -> str:
        model_id, document = new_id(), model.model_dump_json()
        with self.database.transaction() as connection:
            charge(connection, owner, len(document), self.settings.max_stored_bytes)
            add_models(connection, owner, {model_id: document})
        return model_id

    def document(self, owner: str, model_id: str) -> str:
        row = self.database.row(_GET, holder=owner, model_id=require_id(model_id, "model"))
        if row is None:
            raise NotFound("model")
        return str(row.document)

    def get(self, owner: str, model_id: str) -> Model:
        return Model.model_validate_json(self.document(owner, model_id))

    def page(self, owner: str, window: Window) -> ModelPage:
        query = select(models).where(_model.owner == owner)
        rows, cursor = page_of(self.database, query, _model.seq, window)
        items = [
            ModelSummary(
                id=row.id,
                created_at=row.created_at,
                equations=[one.text for one in Model.model_validate_json(row.document).equations],
            )
            for row in rows
        ]
        return ModelPage(items=items, next_cursor=cursor)

    def delete(self, owner: str, model_id: str) -> None:
        which = {"holder": owner, "model_id": require_id(model_id, "model")}
        with self.database.transaction() as connection:
            charge(connection, owner)
            size = connection.scalar(_DELETE, which)
            if size is None:
                raise NotFound("model")
            charge(connection, owner, -size)
