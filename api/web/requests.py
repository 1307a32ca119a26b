"""What a job was asked, so that the page can name its data and fill its form in again."""

import json
from typing import Any

from fastapi import APIRouter

from narxis.api.dependencies import Owner, Services

router = APIRouter(prefix="/web")


@router.get("/jobs/{job_id}/request")
async def request_of(job_id: str, owner: Owner, services: Services) -> dict[str, Any]:
    """As it was posted, but with the sources always in lists, and none of their samples."""

    def read() -> dict[str, Any]:
        request: dict[str, Any] = json.loads(services.jobs.request(owner, job_id))
        return request | {part: _listed(request.get(part)) for part in ("data", "test_data")}

    return await services.heavy(read)


def _listed(data: list[dict[str, Any]] | dict[str, Any] | None) -> list[dict[str, Any]]:
    sources = [data] if isinstance(data, dict) else data or []
    return [{key: value for key, value in one.items() if key != "columns"} for one in sources]
