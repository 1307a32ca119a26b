"""Models. Each stands alone, so it outlives the job and the data that it came from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from narxis.core.schema.fleet import ModelPage, ModelSummary
from narxis.core.schema.model import Model
from narxis.core.schema.validation import Verdict
from narxis.store.database import AnyRow, Database, Now
from narxis.store.errors import NotFound
from narxis.store.labels import LabelPairs, add_labels, with_labels
from narxis.store.owners import charge
from narxis.store.paging import Window, page_of
from narxis.store.settings import Settings
from narxis.store.tables import model_labels, models, new_id, require_id


class ModelFilter(NamedTuple):
    job_id: str | None = None
    parent_id: str | None = None
    verdict: Verdict | None = None
    runner_up: bool | None = None
    labels: LabelPairs = ()


class NewModel(NamedTuple):
    id: str
    document: str
    verdict: Verdict | None = None
    runner_up: bool = False


_model = models.c
_OWN = (_model.id == bindparam("model_id"), _model.owner == bindparam("holder"))
_GET = select(models).where(*_OWN)
_DELETE = delete(models).where(*_OWN).returning(_model.size)
_DELETE_OF_JOB = (
    delete(models)
    .where(_model.job_id == bindparam("made_by"), _model.owner == bindparam("holder"))
    .returning(_model.size)
)
_ADD = insert(models).values(created_at=Now()).returning(_model.seq)


def add_models(
    connection: Connection,
    owner: str,
    new: Sequence[NewModel],
    labels: Mapping[str, str],
    job_id: str | None = None,
    parent_id: str | None = None,
) -> None:
    """The caller has charged the lengths of their documents to the owner."""
    origin = {"job_id": job_id, "parent_id": parent_id, "labels": json.dumps(labels)}
    rows = [{"owner": owner, "size": len(one.document), **origin, **one._asdict()} for one in new]
    add_labels(connection, model_labels, owner, connection.scalars(_ADD, rows).all(), labels)


def delete_models_of(connection: Connection, owner: str, job_id: str) -> int:
    """Returns the bytes to give back to the owner."""
    return sum(connection.scalars(_DELETE_OF_JOB, {"holder": owner, "made_by": job_id}))


def _summary(row: AnyRow) -> ModelSummary:
    texts = [one.text for one in Model.model_validate_json(row.document).equations]
    decoded = {"equations": texts, "labels": json.loads(row.labels)}
    return ModelSummary.model_validate(row._asdict() | decoded)


@dataclass(frozen=True)
class Models:
    database: Database
    settings: Settings

    def add(self, owner: str, model: Model, labels: Mapping[str, str]) -> str:
        new = NewModel(new_id(), model.model_dump_json())
        with self.database.transaction() as connection:
            charge(connection, owner, len(new.document), self.settings.max_stored_bytes)
            add_models(connection, owner, [new], labels)
        return new.id

    def _row(self, owner: str, model_id: str) -> AnyRow:
        row = self.database.row(_GET, holder=owner, model_id=require_id(model_id, "model"))
        if row is None:
            raise NotFound("model")
        return row

    def document(self, owner: str, model_id: str) -> str:
        return str(self._row(owner, model_id).document)

    def summary(self, owner: str, model_id: str) -> ModelSummary:
        return _summary(self._row(owner, model_id))

    def get(self, owner: str, model_id: str) -> Model:
        return Model.model_validate_json(self.document(owner, model_id))

    def page(self, owner: str, wanted: ModelFilter, window: Window) -> ModelPage:
        given = {name: value for name, value in wanted._asdict().items() if value is not None}
        labels = given.pop("labels")
        query = select(models).filter_by(owner=owner, **given)
        query, order = with_labels(query, _model.seq, model_labels, owner, labels)
        rows, cursor = page_of(self.database, query, order, window)
        return ModelPage(items=[_summary(row) for row in rows], next_cursor=cursor)

    def delete(self, owner: str, model_id: str) -> None:
        which = {"holder": owner, "model_id": require_id(model_id, "model")}
        with self.database.transaction() as connection:
            charge(connection, owner)
            size = connection.scalar(_DELETE, which)
            if size is None:
                raise NotFound("model")
            charge(connection, owner, -size)
