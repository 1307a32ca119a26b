"""The equations as an amsmath environment."""

import re

from narxis.core.schema.model import Equation, Factor, Model, Term

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_TRANSFORMS = {
    None: r"\left(%s\right)",
    "abs": r"\left|%s\right|",
    "sign": r"\operatorname{sgn}\left(%s\right)",
    "sqrt": r"\operatorname{ssqrt}\left(%s\right)",
    "pos": r"\max\left(%s, 0\right)",
} | {name: rf"\{name}\left(%s\right)" for name in ("exp", "tanh", "sin", "cos")}
_TERMS_PER_LINE = 3


def _name(name: str) -> str:
    if name != "e" and (symbol := re.fullmatch(r"([A-Za-z])([0-9]*)", name)):
        return symbol[1] + (f"_{{{symbol[2]}}}" if symbol[2] else "")
    return rf"\text{{{name.translate(_ESCAPES)}}}"


def _number(value: float) -> str:
    digits, _, exponent = f"{abs(value):.6g}".partition("e")
    return digits + (rf" \times 10^{{{int(exponent)}}}" if exponent else "")


def _factor(factor: Factor) -> str:
    text = "e" if factor.noise else _name(factor.signal)
    text += f"(k-{factor.lag})" if factor.lag else "(k)"
    if factor.offset:
        text += f" {'-' if factor.offset > 0 else '+'} {_number(factor.offset)}"
    if factor.offset or factor.transform:
        text = _TRANSFORMS[factor.transform] % text
    return text if factor.power == 1 else f"{text}^{{{factor.power}}}"


def _term(term: Term) -> str:
    product = r"\,".join([_number(term.coefficient), *map(_factor, term.factors)])
    return f"{'-' if term.coefficient < 0 else '+'} {product}"


def _equation(equation: Equation) -> str:
    parts = [_term(term) for term in equation.terms + equation.noise_terms] or ["0"]
    lines = [
        " ".join(parts[first : first + _TERMS_PER_LINE])
        for first in range(0, len(parts), _TERMS_PER_LINE)
    ]
    right = " \\\\\n    &\\quad ".join(lines).removeprefix("+ ")
    return f"  {_name(equation.output)}(k) &= {right}"


def latex_source(model: Model) -> str:
    body = " \\\\\n".join(map(_equation, model.equations))
    note = "% ssqrt(x) is sgn(x) sqrt(|x|).\n" if r"\operatorname{ssqrt}" in body else ""
    if model.continuation:
        note += "% These hold near the training range. Further out, the model continues linearly.\n"
    return f"% Needs amsmath.\n{note}\\begin{{align*}}\n{body}\n\\end{{align*}}\n"
