"""The web page at `/`, its files and the routes that only it uses."""

from fastapi import APIRouter

from narxis.api.web import examples, files, joining, requests, series

router = APIRouter(include_in_schema=False)
router.include_router(examples.router)
router.include_router(files.router)
router.include_router(joining.router)
router.include_router(requests.router)
router.include_router(series.router)
