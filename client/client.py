"""The service's routes as methods."""

import contextlib
import math
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack
from urllib.parse import quote

import httpx
import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel
from pydantic_core import to_json

from narxis.client.connection import Connection
from narxis.client.errors import JobFailed, NarxisError, Refused
from narxis.client.options import JobOptions, RefitOptions, spelled_out
from narxis.client.replies import Dataset, StoredModel
from narxis.client.sources import Data, Sources
from narxis.client.tables import Columns, Table
from narxis.core.errors import InvalidInput
from narxis.core.schema.insight import Insight
from narxis.core.schema.job import Job, JobPage, JobStatus
from narxis.core.schema.model import ExportFormat, Model
from narxis.core.schema.prediction import Prediction
from narxis.core.schema.result import Result

DEFAULT_URL = "http://127.0.0.1:8000"
_LONGEST_WAIT = 20
_JSON = {"Content-Type": "application/json"}

Reply = TypeVar("Reply", bound=BaseModel)
OnProgress = Callable[[Job], object]


class Client:
    """A connection to one service. It may be shared between threads.

    The URL and key default to NARXIS_SERVER, or the local service, and NARXIS_API_KEY.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 120.0,
        retries: int = 4,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        url = url or os.environ.get("NARXIS_SERVER") or DEFAULT_URL
        if not url.startswith(("http://", "https://")):
            raise NarxisError(f"The server's address starts with http:// or https://, not {url!r}.")
        key = api_key or os.environ.get("NARXIS_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise NarxisError("The API key holds characters that no key has. Copy it again.")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        http = httpx.Client(base_url=url, headers=headers, timeout=timeout, transport=transport)
        self._connection = Connection(http, retries)
        self._longest_wait = max(min(_LONGEST_WAIT, int(timeout / 2)), 1)

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def identify(
        self, data: Data, *, on_progress: OnProgress | None = None, **options: Unpack[JobOptions]
    ) -> Result:
        """Submit a job and wait for its result."""
        job = self._post_job("/v1/jobs", data, options, None, wait=1)
        return self._outcome(job, on_progress, None)

    def submit(
        self, data: Data, *, idempotency_key: str | None = None, **options: Unpack[JobOptions]
    ) -> Job:
        """Start a job. However often the request must be repeated, one job is made."""
        return self._post_job("/v1/jobs", data, options, idempotency_key)

    def refit(self, model_id: str, data: Data, **options: Unpack[RefitOptions]) -> Job:
        """Start a job that keeps the model's terms and estimates them on new data."""
        return self._post_job(_path("models", model_id, "refit"), data, options, None)

    def job(self, job_id: str, wait: int = 0) -> Job:
        """The job's state, once it has ended or `wait` seconds have passed."""
        headers = {"Prefer": f"wait={wait}"} if wait else {}
        return _read(Job, self._connection.send("GET", _path("jobs", job_id), headers=headers))

    def wait(
        self, job_id: str, *, on_progress: OnProgress | None = None, timeout: float | None = None
    ) -> Result:
        """The result, partial if the job was cut short. A `TimeoutError` leaves the job running."""
        return self._outcome(self.job(job_id), on_progress, timeout)

    def result(self, job_id: str) -> Result:
        return _read(Result, self._connection.send("GET", _path("jobs", job_id, "result")))

    def cancel(self, job_id: str) -> Job:
        return _read(Job, self._connection.send("POST", _path("jobs", job_id, "cancel")))

    def jobs(
        self,
        *,
        status: JobStatus | None = None,
        algorithm: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> Iterator[Job]:
        """Newest first, fetched a page at a time."""
        pairs = [f"{name}:{value}" for name, value in (labels or {}).items()]
        params: dict[str, Any] = {"status": status, "algorithm": algorithm, "label": pairs}
        while True:
            page = _read(JobPage, self._connection.send("GET", "/v1/jobs", params=params))
            yield from page.items
            if page.next_cursor is None:
                return
            params["cursor"] = page.next_cursor

    def upload(self, table: Table, **read_options: Any) -> Dataset:
        """Store a file as it is, or arrays in binary. `read_options` overrule how it is read."""
        if isinstance(table, str | os.PathLike):
            path = Path(table)
            return self._upload(path, {"filename": path.name, **read_options})
        columns = Columns.of(table)
        return self._upload(columns.as_npz(), {"time": columns.time, **read_options})

    def model(self, model_id: str) -> StoredModel:
        return _read(StoredModel, self._connection.send("GET", _path("models", model_id)))

    def import_model(self, model: Model | Mapping[str, Any] | str | Sequence[str]) -> StoredModel:
        """Store a model, its exported JSON as a dict, or typed equations."""
        body = model if isinstance(model, Model | Mapping) else {"equations": model}
        return self._post(StoredModel, "/v1/models", body, repeatable=False)

    def predict(
        self,
        model_id: str,
        data: Data,
        *,
        horizon: int | None = None,
        warmup: int | None = None,
        initial: Mapping[str, ArrayLike] | None = None,
        forecast: int = 0,
        interval: float | None = None,
    ) -> Prediction:
        """Run a stored model. Whatever had to be uploaded for it is deleted afterwards."""
        sources = Sources(self.upload)
        options = {"horizon": horizon, "warmup": warmup, "forecast": forecast, "interval": interval}
        try:
            body = {"data": sources.of(data), "initial": initial, **options}
            return self._post(Prediction, _path("models", model_id, "predict"), body)
        finally:
            self._discard(sources.uploaded)

    def insight(self, model_id: str, **options: Any) -> Insight:
        """Static curves, gains and poles. The options are those of `InsightOptions`."""
        return self._post(Insight, _path("models", model_id, "insight"), options)

    def export(self, model_id: str, format: ExportFormat = "json") -> str:
        path = _path("models", model_id, "export")
        return self._connection.send("GET", path, params={"format": format}).text

    def delete_job(self, job_id: str) -> None:
        self._connection.send("DELETE", _path("jobs", job_id))

    def delete_model(self, model_id: str) -> None:
        self._connection.send("DELETE", _path("models", model_id))

    def delete_dataset(self, dataset_id: str) -> None:
        self._connection.send("DELETE", _path("datasets", dataset_id))

    def _post(
        self,
        kind: type[Reply],
        path: str,
        body: object,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
    ) -> Reply:
        content, headers = to_json(body, fallback=_plain), {**_JSON, **(headers or {})}
        reply = self._connection.send("POST", path, content, headers=headers, repeatable=repeatable)
        return _read(kind, reply)

    def _upload(self, body: bytes | Path, params: Mapping[str, Any]) -> Dataset:
        reply = self._connection.send("POST", "/v1/datasets", body, params=params, repeatable=False)
        return _read(Dataset, reply)

    def _post_job(
        self, path: str, data: Data, options: Mapping[str, Any], key: str | None, wait: int = 0
    ) -> Job:
        headers = {"Idempotency-Key": key or str(uuid.uuid4())}
        headers |= {"Prefer": f"wait={wait}"} if wait else {}
        body, sources = spelled_out(options), Sources(self.upload)
        try:
            body["data"] = sources.of(data)
            if "test_data" in body:
                body["test_data"] = sources.of(body["test_data"])
            return self._post(Job, path, body, headers)
        # Not when the service is unreachable: the job may have been made, and need its data.
        except (Refused, InvalidInput, OSError):
            self._discard(sources.uploaded)
            raise

    def _outcome(self, job: Job, on_progress: OnProgress | None, timeout: float | None) -> Result:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            if on_progress:
                on_progress(job)
            if job.ended:
                break
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"Job {job.id} is still {job.status} after {timeout} s.")
            job = self.job(job.id, math.ceil(min(left, 1 if on_progress else self._longest_wait)))
        if job.model_id is None:
            raise JobFailed(job)
        return self.result(job.id)

    def _discard(self, dataset_ids: list[str]) -> None:
        for dataset_id in dataset_ids:
            with contextlib.suppress(NarxisError):
                self.delete_dataset(dataset_id)


def _plain(value: Any) -> Any:
    """numpy's arrays and scalars, and series, as Python's own."""
    if not hasattr(value, "__array__"):
        raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
    return np.asarray(value).tolist()


def _path(collection: str, identifier: str, action: str = "") -> str:
    # Dots are escaped too, so that an id cannot name the parent path.
    escaped = quote(identifier, safe="").replace(".", "%2E")
    return f"/v1/{collection}/{escaped}/{action}".removesuffix("/")


def _read(kind: type[Reply], response: httpx.Response) -> Reply:
    """A later service may add fields."""
    return kind.model_validate_json(response.content, extra="ignore")
