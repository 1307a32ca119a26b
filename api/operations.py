"""Routes for whoever runs the service."""

from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.concurrency import run_in_threadpool

from narxis.api.dependencies import Owner, Services, reply
from narxis.api.problems import declared
from narxis.core.schema.base import Report
from narxis.store.errors import Unavailable
from narxis.store.room import database_has_room, folder_has_room
from narxis.store.store import Store
from narxis.store.tables import SCHEMA_REVISION

router = APIRouter(tags=["operations"], responses=declared(403))

DatabaseState = Literal["ok", "down", "full", "other_schema"]


class Health(Report):
    """The process answers."""

    status: Literal["ok"] = "ok"


class Readiness(Report):
    """Whether jobs are accepted, and whether they will run."""

    status: Literal["ready", "degraded", "unavailable"]
    """`degraded`: jobs are accepted and kept, but wait for the broker or a worker; or uploads
    find no room in the temporary folder."""
    database: DatabaseState
    broker: Literal["ok", "down"]
    workers: int
    temporary_folder: Literal["ok", "full"]


def _database_and_workers(store: Store) -> tuple[DatabaseState, int]:
    if not database_has_room(store.database):
        return "full", 0
    if store.database.revision() != SCHEMA_REVISION:
        return "other_schema", 0
    store.statistics.probe_writing()
    return "ok", store.statistics.live_workers()


@router.get("/healthz")
async def health() -> Health:
    return Health()


@router.get("/readyz", response_model=Readiness, responses={503: {"model": Readiness}})
async def readiness(services: Services) -> Response:
    """503 when a job could not be stored."""
    database: DatabaseState = "down"
    workers = 0
    with suppress(Unavailable):
        database, workers = await services.quick(_database_and_workers, services.store)
    rings = await run_in_threadpool(services.doorbell.unanswered)
    room = await run_in_threadpool(folder_has_room, Path(gettempdir()))
    working = workers > 0 and rings is not None and room
    report = Readiness(
        status="unavailable" if database != "ok" else "ready" if working else "degraded",
        database=database,
        broker="down" if rings is None else "ok",
        workers=workers,
        temporary_folder="ok" if room else "full",
    )
    return reply(report, 200 if database == "ok" else 503)


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **declared(401, 503)},
)
def metrics(request: Request, _: Owner) -> Response:
    """In Prometheus's text format."""
    text = generate_latest(request.app.state.metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
