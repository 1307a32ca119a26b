"""A client for the Narxis service. Importing it loads neither numba nor the server."""

from narxis.client.client import Client
from narxis.client.errors import JobFailed, NarxisError, Refused, Unreachable
from narxis.client.replies import Dataset, StoredModel

__all__ = ["Client", "Dataset", "JobFailed", "NarxisError", "Refused", "StoredModel", "Unreachable"]
