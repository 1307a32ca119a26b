"""The link between a running search and whoever started it."""

from narxis.core.schema.progress import Progress


class Observer:
    """Override what you need. Every method is called often, on the searching thread.

    An exception raised by a method ends the search with no result.
    """

    def report(self, progress: Progress) -> None:
        """Receive the state of the search."""

    def should_stop(self) -> bool:
        """True asks for the best model so far, marked as partial."""
        return False

    def wants_checkpoint(self) -> bool:
        """True has the search call `save_checkpoint` at its next resting point."""
        return False

    def save_checkpoint(self, state: bytes) -> None:
        """Keep `state`; a search resumed from it ends as an undisturbed one would."""

    def load_checkpoint(self) -> bytes | None:
        """The last state saved for this same problem."""
        return None
