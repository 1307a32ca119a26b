"""An equation as an expression in a programming language."""

from narxis.core.model.export.code import Language
from narxis.core.schema.model import Equation, Factor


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
