"""Errors as RFC 9457 problem documents."""

import re
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.schema.base import Report
from narxis.store import errors
from narxis.tables.limits import DISK_FULL

MEDIA_TYPE = "application/problem+json"
_LONGEST_DETAIL = 2_000
_MOST_REASONS = 5
# The names that pydantic gives to the branches of a union, which the user never wrote.
_BRANCH = re.compile(r"\[key\]|constrained-\w+|int|float|str|bool|[a-z-]+\[.*\]")


class ProblemDocument(Report):
    """What went wrong, and what to do about it."""

    type: str
    """`urn:narxis:problem:` and a name that programs can rely on."""
    title: str
    status: int
    detail: str
    field: str | None = None
    """The part of the request at fault, such as `candidates.degree`."""


class Unauthorized(errors.Refusal):
    """No valid API key."""


class Forbidden(errors.Refusal):
    """The request comes by a name, or from a page, that this service does not answer."""


class SlowBody(errors.Refusal):
    """The body did not arrive in time."""


class Kind(NamedTuple):
    status: int
    name: str
    headers: Mapping[str, str] = {}


_KINDS: dict[type[Exception], Kind] = {
    Unauthorized: Kind(401, "unauthorized", {"WWW-Authenticate": "Bearer"}),
    Forbidden: Kind(403, "forbidden"),
    errors.NotFound: Kind(404, "not-found"),
    SlowBody: Kind(408, "slow-body", {"Connection": "close"}),
    errors.InUse: Kind(409, "in-use"),
    errors.ResultNotReady: Kind(409, "result-not-ready", {"Retry-After": "1"}),
    errors.NoResult: Kind(409, "no-result"),
    TooLarge: Kind(413, "too-large"),
    errors.QuotaExceeded: Kind(413, "quota"),
    InvalidInput: Kind(422, "invalid-input"),
    errors.IdempotencyMismatch: Kind(422, "idempotency-mismatch"),
    errors.QueueFull: Kind(429, "queue-full", {"Retry-After": "2"}),
    errors.Unavailable: Kind(503, "unavailable", {"Retry-After": "2"}),
}


def problem(kind: Kind, detail: str, field: str | None = None) -> Response:
    document = ProblemDocument(
        type=f"urn:narxis:problem:{kind.name}",
        title=kind.name.replace("-", " ").capitalize(),
        status=kind.status,
        detail=detail[:_LONGEST_DETAIL].encode(errors="replace").decode(),
        field=field and field[:_LONGEST_DETAIL],
    )
    return Response(document.model_dump_json(), kind.status, kind.headers, MEDIA_TYPE)


def problem_for(error: Exception) -> Response:
    kind = next(kind for cls, kind in _KINDS.items() if isinstance(error, cls))
    return problem(kind, str(error), getattr(error, "field", None))


def invalid_input(details: Sequence[Mapping[str, Any]]) -> InvalidInput:
    """Pydantic's errors as one message, with the first field at fault."""
    reasons = [(_field(one["loc"]), _reason(one)) for one in details[:_MOST_REASONS]]
    lines = dict.fromkeys(f"{field}: {reason}" if field else reason for field, reason in reasons)
    return InvalidInput(" ".join(lines), reasons[0][0] or None)


def _field(location: Sequence[str | int]) -> str:
    parts = [str(part) for part in location]
    if parts[:1] in (["algorithm"], ["estimator"]):
        del parts[1:2]
    return ".".join(parts[:1] + [part for part in parts[1:] if not _BRANCH.fullmatch(part)])


def _reason(detail: Mapping[str, Any]) -> str:
    if detail["type"] == "extra_forbidden":
        return "There is no such field. Check its spelling against /docs."
    return str(detail["msg"]).removeprefix("Value error, ").rstrip(".") + "."


def declared(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For OpenAPI: the problems that a route may answer with."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
    return {one: {"description": HTTPStatus(one).phrase, "content": content} for one in statuses}


def _methods_of(request: Request) -> str:
    """Starlette names only those of the first route on a path."""
    path = getattr(request.scope.get("route"), "path", None)
    return ", ".join(request.app.openapi()["paths"].get(path, ())).upper()


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = invalid_input([{**one, "loc": one["loc"][1:]} for one in error.errors()])
    elif isinstance(error, ClientDisconnect):
        error = SlowBody("The body ended early.")
    elif isinstance(error, HTTPException):
        name = HTTPStatus(error.status_code).phrase.lower().replace(" ", "-")
        headers = dict(error.headers or {})
        if "Allow" in headers:
            headers["Allow"] = _methods_of(request) or headers["Allow"]
        return problem(Kind(error.status_code, name, headers), error.detail)
    elif isinstance(error, OSError):
        if error.errno not in DISK_FULL:
            raise error
        error = errors.Unavailable("The server's disk is full. Try again later.")
    return problem_for(error)


def answer_with_problems(app: FastAPI) -> None:
    for cls in (*_KINDS, RequestValidationError, ClientDisconnect, HTTPException, OSError):
        app.add_exception_handler(cls, _answer)
