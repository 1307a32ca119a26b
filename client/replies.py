"""The service's replies that the core's schemas do not describe."""

from datetime import datetime

from narxis.core.schema.model import Model
from narxis.tables.table import TableDescription


class Dataset(TableDescription):
    """A table stored by the service."""

    id: str
    filename: str | None = None
    created_at: datetime


class StoredModel(Model):
    """A model stored by the service."""

    id: str
