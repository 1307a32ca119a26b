"""A job's options as keyword arguments."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from narxis.client.sources import Data
from narxis.core.schema.candidates import Candidates
from narxis.core.schema.preparation import Preparation
from narxis.core.schema.treatments import Treatments


class RefitOptions(TypedDict, total=False):
    """A string stands for `{"name": string}`."""

    estimator: str | Mapping[str, Any]
    test_data: Data | None
    labels: Mapping[str, str]
    webhook: str


class JobOptions(RefitOptions, total=False):
    """The fields of a job, as the HTTP API names them."""

    inputs: str | Sequence[str]
    outputs: str | Sequence[str]
    preparation: Preparation | Mapping[str, Any]
    treatments: Treatments | Mapping[str, Any]
    candidates: Candidates | Mapping[str, Any]
    algorithm: str | Mapping[str, Any]
    seed: int
    time_limit: float


def spelled_out(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as HTTP takes them, with each string that is a shorthand expanded."""
    body = {name: value for name, value in options.items() if value is not None}
    for name in ("algorithm", "estimator"):
        if isinstance(body.get(name), str):
            body[name] = {"name": body[name]}
    for name in ("inputs", "outputs"):
        if isinstance(body.get(name), str):
            body[name] = [body[name]]
    return body
