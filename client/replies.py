"""The service's replies that the core's schemas do not describe."""

from datetime import datetime

from narxis.core.schema.model import Model
from narxis.library.arguments.sources import Stored


class Dataset(Stored):
    """A table stored by the service."""

    created_at: datetime


class StoredModel(Model):
    """A model stored by the service."""

    id: str
