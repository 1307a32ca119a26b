"""An equation as an expression in a programming language."""

from narxis.core.model.export.code import Language
from narxis.core.schema.model import Continuation, Equation, Factor


def summands(
    equation: Equation, continuation: Continuation | None, language: Language
) -> list[str]:
    """The process terms with every digit, each after the first with its `+` or `-` in front."""
    bounds = continuation.bounds if continuation else {}

    def seen(signal: str, lag: int) -> str:
        sample = language.sample(signal, lag)
        return language.clip.format(sample, *bounds[signal]) if signal in bounds else sample

    products = [
        (term.coefficient, [_power(seen(f.signal, f.lag), f, language) for f in term.factors])
        for term in equation.terms
    ]
    for slope in continuation.slopes.get(equation.output, []) if continuation else []:
        place = slope.signal, slope.lag
        products.append((slope.coefficient, [f"({language.sample(*place)} - {seen(*place)})"]))
    parts = [
        ("- " if coefficient < 0 else "+ ") + " * ".join([repr(abs(coefficient)), *factors])
        for coefficient, factors in products
    ]
    first, *others = parts or ["+ 0.0"]
    return [first[2:] if first[0] == "+" else f"-{first[2:]}", *others]


def _power(text: str, factor: Factor, language: Language) -> str:
    if factor.offset:
        text = f"({text} {'-' if factor.offset > 0 else '+'} {abs(factor.offset)!r})"
    if factor.transform:
        text = language.transforms[factor.transform].format(text)
    return " * ".join([text] * factor.power)
