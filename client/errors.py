"""What can go wrong between a client and the service."""

from narxis.core.schema.job import Job


class NarxisError(Exception):
    """The base of the client's errors."""


class Unreachable(NarxisError):
    """No answer came, even after retries."""


class Refused(NarxisError):
    """The service answered with an error."""

    def __init__(self, status: int, kind: str | None, detail: str, field: str | None) -> None:
        super().__init__(status, kind, detail, field)
        self.status = status
        self.kind = kind
        """The end of the problem's type, such as `invalid-input`."""
        self.detail = detail
        self.field = field

    def __str__(self) -> str:
        if not self.field or self.detail.startswith(f"{self.field}: "):
            return self.detail
        return f"{self.field}: {self.detail}"


class JobFailed(NarxisError):
    """The job ended without a result."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        job = self.job
        if job.error:
            return f"Job {job.id} failed: {job.error.message}"
        return f"Job {job.id} ended as {job.status} before it had a model."
