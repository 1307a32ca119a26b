"""What the generated programs have in common."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from narxis.core.model.history import Needs
from narxis.core.schema.model import Equation, Factor, Model


class Language(NamedTuple):
    sample: Callable[[str, int], str]
    """The expression for a signal at a lag."""
    transforms: Mapping[str, str]
    """Each transform as an expression in `{0}`."""


def summands(equation: Equation, language: Language) -> list[str]:
    """The process terms with every digit, each after the first with its `+` or `-` in front."""
    parts = [
        ("- " if term.coefficient < 0 else "+ ")
        + " * ".join([repr(abs(term.coefficient)), *(_power(f, language) for f in term.factors)])
        for term in equation.terms
    ]
    first, *others = parts or ["+ 0.0"]
    return [first[2:] if first[0] == "+" else f"-{first[2:]}", *others]


def _power(factor: Factor, language: Language) -> str:
    text = language.sample(factor.signal, factor.lag)
    if factor.offset:
        text = f"({text} {'-' if factor.offset > 0 else '+'} {abs(factor.offset)!r})"
    if factor.transform:
        text = language.transforms[factor.transform].format(text)
    return " * ".join([text] * factor.power)


def row(lag: int) -> str:
    return f"k - {lag}" if lag else "k"


def history(model: Model) -> int:
    """How many rows a step looks back."""
    return Needs.of(model, with_noise=False).history


def notes(model: Model) -> list[str]:
    """Lines for the opening comment. They hold no users' text."""
    lines = ["A polynomial NARX model, exported by Narxis."]
    if model.sample_period:
        lines.append(f"One row is {model.sample_period:g} s.")
    if model.preparation.resample or model.preparation.decimate > 1:
        lines.append("It was fitted to resampled or decimated data: prepare its inputs alike.")
    if any(equation.noise_terms for equation in model.equations):
        lines.append("Its noise terms are left out, as they are in any free run.")
    return lines
