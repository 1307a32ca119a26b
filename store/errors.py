"""Why the store refused."""


class Refusal(Exception):
    """The message names the cause and the remedy."""


class NotFound(Refusal):
    """No such thing, or someone else's; the two cannot be told apart."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"There is no {kind} with this id.")


class InUse(Refusal):
    """An active job still needs it."""


class ResultNotReady(Refusal):
    """The job has not ended."""


class NoResult(Refusal):
    """The job ended without a result."""


class QueueFull(Refusal):
    """Too many active jobs, in all or of this owner."""


class QuotaExceeded(Refusal):
    """The owner stores too many bytes."""


class IdempotencyMismatch(Refusal):
    """The key was used with another request."""


class UnfitDatabase(Refusal):
    """The database is of a version or a kind on which the service would fail."""


class Unavailable(Refusal):
    """The database cannot be reached or written. Trying again later may work."""
