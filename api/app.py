"""The application: routes, errors and the reference at /docs."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from narxis.api import datasets, jobs, models, operations, web
from narxis.api.access import Doorkeeper
from narxis.api.gate import Gate
from narxis.api.metrics import Metrics
from narxis.api.openapi import complete_openapi
from narxis.api.problems import answer_with_problems, declared
from narxis.api.queries import refuse_unknown_parameters
from narxis.api.services import ServiceSet


def create_app(services: ServiceSet) -> FastAPI:
    app = FastAPIOffline(
        title="Narxis",
        summary="Turns measured input/output records into NARX and NARMAX equations.",
        version=version("narxis"),
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.services = services
    app.state.doorkeeper = Doorkeeper(services)
    app.state.metrics = Metrics(services.store.statistics)
    app.add_middleware(Gate, services=services, metrics=app.state.metrics)
    for router in (jobs.router, datasets.router, models.router):
        app.include_router(
            router,
            dependencies=[Depends(refuse_unknown_parameters)],
            responses=declared(401, 403, 404, 422, 503),
        )
    app.include_router(operations.router)
    app.include_router(web.router)
    answer_with_problems(app)
    complete_openapi(app, services.loopback and not services.settings.api_key)
    return app
