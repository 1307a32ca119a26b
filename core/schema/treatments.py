"""What a job does about the findings of its diagnosis."""

from pydantic import StrictBool

from narxis.core.schema.base import Options


class Treatments(Options):
    """Left out, `auto` applies a treatment where the data calls for it, and a named selector does
    not. True forces it, and false turns it off. The findings are reported either way."""

    outliers: StrictBool | None = None
    """Treat spikes, dropouts and frozen values as missing."""
    feedback: StrictBool | None = None
    """Identify the plant inside a control loop, and not its controller. Only for `auto`."""
    drift: StrictBool | None = None
    """Take a slow baseline out of each output."""
    integrator: StrictBool | None = None
    """Hold one pole at exactly 1."""
    excitation: StrictBool | None = None
    """Keep to the terms that the inputs' levels and changes can tell apart. Only for `auto`."""
    dead_time: StrictBool | None = None
    """Start each input's lags at its dead time. Only for `auto`."""
    season: StrictBool | None = None
    """Offer the lags of each season. Only for `auto`."""
    corners: StrictBool | None = None
    """Look for the corners of a saturation or dead band in each input. Only for `auto`."""
    horizon: StrictBool | None = None
    """Judge over a short horizon where no free run can track. Only for `auto`."""
    continuation: StrictBool | None = None
    """Continue as a stable linear model outside the training range."""

    def only_forced(self) -> "Treatments":
        """With every one that is left out turned off."""
        return self.model_copy(update={name: False for name, value in self if value is None})


OF_THE_SEARCH = ("feedback", "dead_time", "season", "corners", "horizon")
"""These have nothing to act on where the terms are fixed."""
ONLY_FOR_AUTO = ("excitation", *OF_THE_SEARCH)
