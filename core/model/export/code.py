"""What the generated programs have in common."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from narxis.core.schema.model import Model


class Language(NamedTuple):
    sample: Callable[[str, int], str]
    """The expression for a signal at a lag."""
    transforms: Mapping[str, str]
    """Each transform as an expression in `{0}`."""
    clip: str = "min(max({0}, {1!r}), {2!r})"


def row(lag: int) -> str:
    return f"k - {lag}" if lag else "k"


def notes(model: Model) -> list[str]:
    """Lines for the opening comment. They hold no users' text."""
    lines = ["A polynomial NARX model, exported by Narxis."]
    if model.sample_period:
        lines.append(f"One row is {model.sample_period:g} s.")
    if model.preparation.filters and model.preparation.filter == "hold":
        lines.append("It was fitted at a lowered rate: give each input's mean over its row.")
    elif model.preparation.resample or model.preparation.decimate > 1:
        lines.append("It was fitted to resampled or decimated data: prepare its inputs alike.")
    if model.preparation.step > 1:
        lines.append(f"It was fitted to one row in {model.preparation.step} of its data.")
    if model.continuation:
        lines.append("Past the bounds that its terms clip to, it continues as a linear model.")
    if any(equation.noise_terms for equation in model.equations):
        lines.append("Its noise terms are left out, as they are in any free run.")
    return lines
