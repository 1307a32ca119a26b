"""The id of a job or a model, from the id itself or from a reply that holds it."""

from narxis.client.replies import StoredModel
from narxis.core.errors import InvalidInput
from narxis.core.schema.job import Job
from narxis.core.schema.model import Model
from narxis.core.schema.result import Result, RunnerUp
from narxis.library.view import View

JobReference = str | Job
ModelReference = str | Result | Job | RunnerUp | StoredModel


def job_id_of(job: JobReference) -> str:
    if isinstance(job, str | Job):
        return job.id if isinstance(job, Job) else job
    raise InvalidInput(f"Name the job by its id, or pass what submit returned; {_type(job)}.")


def model_id_of(model: ModelReference) -> str:
    if isinstance(model, str | StoredModel):
        return model.id if isinstance(model, StoredModel) else model
    if isinstance(model, Result | Job | RunnerUp) and model.model_id:
        return model.model_id
    if isinstance(model, Job):
        raise InvalidInput(f"Job {model.id} had no model. Pass the result that wait returns.")
    if isinstance(model, Model | Result | View):
        raise InvalidInput(
            "This model has no id on the service. Pass a result of the service's, store the model "
            "with import_model, or run it here with narxis.load(model)."
        )
    raise InvalidInput(f"The model comes first, as an id or a result; {_type(model)}.")


def _type(value: object) -> str:
    return f"this is of type {type(value).__name__}"
