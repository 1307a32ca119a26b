"""A state-space model in LaTeX."""

from collections.abc import Sequence

from narxis.core.model.export.latex import latex_name, latex_number, latex_sample
from narxis.core.schema.state_space import Scaled, StateSpace

_SHAPES = {"step": r"z / \sqrt{1 + z^2}", "bend": r"\sqrt{1 + z^2}", "square": "z^2", "cube": "z^3"}


def latex_lines(space: StateSpace) -> list[str]:
    linear = space.order + len(space.inputs) + 1
    bounds = [0, space.order, linear - 1, linear, linear + len(space.units)]
    factors = ["x(k)", "v(k)", "", r"g(W [x; v; 1])"]
    lines, matrices = [], []
    for left, names, rows in (
        ("x(k+1)", "ABbV", space.transition),
        ("w(k)", "CDdU", space.readout),
    ):
        parts = []
        for name, factor, start, stop in zip(names, factors, bounds, bounds[1:], strict=False):
            if stop > start:
                parts.append(rf"{name}\,{factor}" if factor else name)
                matrices.append(f"{name} &= {_matrix([row[start:stop] for row in rows])}")
        lines.append(f"{left} &= {' + '.join(parts)}")
    lines += [f"v_{{{i}}}(k) &= {_scaled(tap, tap.lag)}" for i, tap in enumerate(space.inputs, 1)]
    lines += [f"w_{{{i}}}(k) &= {_scaled(one, 0)}" for i, one in enumerate(space.outputs, 1)]
    lines += [f"g_{{{i}}}(z) &= {_SHAPES[unit.shape]}" for i, unit in enumerate(space.units, 1)]
    ridges = [f"W &= {_matrix([unit.weights for unit in space.units])}"] if space.units else []
    return [*lines, *matrices, *ridges]


def _signed(value: float) -> str:
    return "-" * (value < 0) + latex_number(value)


def _scaled(one: Scaled, lag: int) -> str:
    offset = f"{'+' if one.centre < 0 else '-'} {latex_number(one.centre)}"
    return f"({latex_sample(latex_name(one.signal), lag)} {offset}) / ({latex_number(one.scale)})"


def _matrix(rows: Sequence[Sequence[float]]) -> str:
    """amsmath's own matrices stop at ten columns."""
    body = r" \\ ".join(" & ".join(map(_signed, row)) for row in rows)
    return rf"\left[\begin{{array}}{{{'r' * len(rows[0])}}} {body} \end{{array}}\right]"
