"""Routes for jobs."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from narxis.api import examples
from narxis.api.dependencies import Owner, Paging, Services, Wait, reply
from narxis.api.openapi import json_body
from narxis.api.problems import declared
from narxis.api.queries import LabelFilters
from narxis.api.submission import PROBLEMS, JobRequest, Submitting
from narxis.api.watcher import Watcher
from narxis.core.schema.job import Job, JobPage, JobStatus
from narxis.core.schema.result import Result
from narxis.store.database import AnyRow
from narxis.store.job_view import view_of
from narxis.store.jobs import JobFilter

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

_KEEP_ALIVE_SECONDS = 15.0


@router.post(
    "",
    status_code=202,
    response_model=Job,
    responses=PROBLEMS,
    openapi_extra=json_body(JobRequest, examples.JOBS),
)
async def submit_job(submitter: Submitting) -> Response:
    """Checks all that can be known up front, stores the job and answers with it."""
    return await submitter.submit(JobRequest, JobRequest.options)


@router.get("/{job_id}", response_model=Job)
async def get_job(job_id: str, services: Services, owner: Owner, wait: Wait) -> Response:
    row = await services.quick(services.jobs.row, owner, job_id)
    return reply(view_of(await services.watcher.until_ended(row, wait)))


@router.get("/{job_id}/result", response_model=Result, responses=declared(409))
async def get_result(job_id: str, services: Services, owner: Owner, wait: Wait) -> Response:
    """409 is `result-not-ready` while the job is active, and `no-result` if it ended with none."""
    if wait:
        row = await services.quick(services.jobs.row, owner, job_id)
        await services.watcher.until_ended(row, wait)
    return reply(await services.quick(services.jobs.result, owner, job_id))


@router.get(
    "/{job_id}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_job(job_id: str, services: Services, owner: Owner) -> Response:
    """Server-sent `progress` events, then one `done`. Each holds the whole job."""
    row = await services.quick(services.jobs.row, owner, job_id)
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(_events(services.watcher, row), 200, headers, "text/event-stream")


async def _events(watcher: Watcher, row: AnyRow) -> AsyncIterator[str]:
    with watcher.watch(row) as watch:
        while not watch.gone:
            job = view_of(watch.row)
            yield f"event: {'done' if job.ended else 'progress'}\ndata: {job.model_dump_json()}\n\n"
            if job.ended:
                return
            while not await watch.next_change(_KEEP_ALIVE_SECONDS):
                yield ": waiting\n\n"


@router.post("/{job_id}/cancel", response_model=Job)
async def cancel_job(job_id: str, services: Services, owner: Owner, wait: Wait) -> Response:
    """A running search stops within a second and keeps its best model. An ended job stays so."""
    row = await run_in_threadpool(services.jobs.cancel, owner, job_id)
    if row.runs > 1 and row.finished_at is None:
        services.doorbell.ring("short")
    return reply(view_of(await services.watcher.until_ended(row, wait)))


@router.delete("/{job_id}", status_code=204, responses=declared(409))
def delete_job(
    job_id: str,
    services: Services,
    owner: Owner,
    cascade: Annotated[
        bool, Query(description="Also its models, and the datasets that no other job names.")
    ] = False,
) -> None:
    """Deletes an ended job and its result."""
    services.jobs.delete(owner, job_id, cascade)


@router.get("", response_model=JobPage)
def list_jobs(
    services: Services,
    owner: Owner,
    window: Paging,
    labels: LabelFilters,
    status: JobStatus | None = None,
    algorithm: Annotated[str | None, Query(pattern=r"^[a-z_]{1,40}$")] = None,
) -> Response:
    """Newest first. A job must match every filter."""
    return reply(services.jobs.page(owner, JobFilter(status, algorithm, labels), window))
