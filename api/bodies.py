"""Read request bodies within limits of size, time and nesting."""

import asyncio
import codecs
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, SpooledTemporaryFile
from typing import TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.types import Message

from narxis.api.problems import SlowBody, invalid_input
from narxis.api.services import ServiceSet
from narxis.core.errors import InvalidInput, TooLarge
from narxis.tables.limits import MAX_UPLOAD_BYTES
from narxis.tables.sources.source import dataset_ids

Body = TypeVar("Body", bound=BaseModel)
Value = TypeVar("Value")

SLOWEST_BYTES_PER_SECOND = 10_000
# Parsed, each of these takes tens of times the room that it takes in the text.
MAX_JSON_VALUES = 5_000_000
MAX_JSON_PARTS = 250_000
_KEPT_IN_MEMORY = 2**18
_INSTEAD = "Upload large data to /v1/datasets and name it by its id."


def _guarded(request: Request, limit: int, patience: float, remedy: str) -> Request:
    """The same request, but reading its body fails once that is too long or too slow."""
    too_large = TooLarge(f"The body is over the limit of {limit:,} bytes. {remedy}")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    clock = asyncio.get_running_loop().time
    received, allowance = 0, patience

    async def receive() -> Message:
        nonlocal received, allowance
        began = clock()
        try:
            async with asyncio.timeout(allowance):
                message = await request.receive()
        except TimeoutError:
            raise SlowBody("The body arrived too slowly. Send it again.") from None
        size = len(message.get("body", b""))
        received += size
        allowance = min(patience, allowance - (clock() - began) + size / SLOWEST_BYTES_PER_SECOND)
        if received > limit:
            raise too_large
        return message

    return Request(request.scope, receive)


def _parse(raw: bytes, model: type[Body]) -> Body:
    if len(raw) > MAX_JSON_PARTS:
        parts = raw.count(b"[") + raw.count(b"{") + raw.count(b'"') // 2
        if parts > MAX_JSON_PARTS or raw.count(b",") > MAX_JSON_VALUES:
            raise TooLarge(
                f"A JSON body holds at most {MAX_JSON_VALUES:,} values, and {MAX_JSON_PARTS:,} "
                f"lists, objects and strings. {_INSTEAD}"
            )
    try:
        return model.model_validate_json(raw)
    except ValidationError as error:
        details = error.errors(include_url=False, include_context=False, include_input=False)
        raise invalid_input(details) from None


async def with_json(
    request: Request, services: ServiceSet, model: type[Body], work: Callable[[Body, bytes], Value]
) -> Value:
    """Call `work` in a thread with the parsed body and its bytes."""
    settings = services.settings
    request = _guarded(request, settings.max_json_bytes, settings.body_timeout, _INSTEAD)
    with SpooledTemporaryFile(_KEPT_IN_MEMORY) as spool:
        async for piece in request.stream():
            spool.write(piece)

        def parsed() -> tuple[Body, bytes]:
            spool.seek(0)
            # Some Windows tools begin a UTF-8 file with a byte order mark.
            raw = spool.read().removeprefix(codecs.BOM_UTF8)
            return _parse(raw, model), raw

        if spool.tell() > _KEPT_IN_MEMORY:
            return await services.heavy(lambda: work(*parsed()))
        body, raw = parsed()
    return await services.on_datasets(datasets_named(body), lambda: work(body, raw))


def datasets_named(body: BaseModel) -> list[str]:
    sources = (getattr(body, field, None) for field in ("data", "test_data"))
    return [dataset_id for data in sources for dataset_id in dataset_ids(data)]


@asynccontextmanager
async def uploaded_file(
    request: Request, services: ServiceSet
) -> AsyncIterator[tuple[Path, str | None]]:
    """A raw or multipart body as a file on disk, with the sender's name for it."""
    patience = services.settings.body_timeout
    request = _guarded(request, MAX_UPLOAD_BYTES, patience, "Compress the file, or send less.")
    filename = None
    with NamedTemporaryFile(prefix="narxis-upload-") as spool:
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            async with request.form(max_files=1, max_fields=10) as form:
                parts = [part for _, part in form.multi_items()]
                if len(parts) != 1 or not isinstance(parts[0], UploadFile):
                    message = "Send one file and nothing else; options go in the query."
                    raise InvalidInput(message, "file")
                filename = parts[0].filename
                await run_in_threadpool(shutil.copyfileobj, parts[0].file, spool, 2**20)
        else:
            async for piece in request.stream():
                spool.write(piece)
        spool.flush()
        yield Path(spool.name), filename
