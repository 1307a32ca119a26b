"""What routes ask for by annotation. All are async, which spares each request a thread."""

import re
from typing import Annotated

from fastapi import Depends, Header, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from narxis.api.access import Doorkeeper
from narxis.api.services import ServiceSet
from narxis.store.paging import Window

MAX_WAIT_SECONDS = 600

_bearer = HTTPBearer(auto_error=False, scheme_name="key", description="An API key.")
_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,12}(?:\.[0-9]+)?)', re.IGNORECASE)


async def _services(request: Request) -> ServiceSet:
    services: ServiceSet = request.app.state.services
    return services


async def _owner(
    request: Request, sent: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> str:
    doorkeeper: Doorkeeper = request.app.state.doorkeeper
    return await doorkeeper.owner(sent.credentials if sent else None)


async def _wait(
    prefer: Annotated[
        list[str] | None,
        Header(description="`wait=N` holds the reply until the job ends, at most N s."),
    ] = None,
) -> float:
    found = _WAIT.search(",".join(prefer or []))
    return min(float(found[1]), MAX_WAIT_SECONDS) if found else 0.0


async def _window(
    limit: Annotated[int, Query(ge=1, le=1_000)] = 50,
    cursor: Annotated[
        str | None, Query(pattern=r"^[0-9]{1,18}$", description="The last page's `next_cursor`.")
    ] = None,
) -> Window:
    return Window(limit, cursor)


Services = Annotated[ServiceSet, Depends(_services)]
Owner = Annotated[str, Depends(_owner)]
Wait = Annotated[float, Depends(_wait)]
Paging = Annotated[Window, Depends(_window)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]{1,255}$",
        description="Sending the same request with the same key again gives the same job.",
    ),
]


def reply(document: BaseModel | str, status: int = 200, location: str | None = None) -> Response:
    """Encoded once, where FastAPI would validate it all again."""
    text = document if isinstance(document, str) else document.model_dump_json()
    return Response(text, status, {"Location": location} if location else None, "application/json")
