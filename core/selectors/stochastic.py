"""The selectors that draw random numbers."""

from narxis.core.search.task import Restarting
from narxis.core.selectors.base import Selector


class RandomSelector(Selector, Restarting):
    """A selector that can be restarted."""
