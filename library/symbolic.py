"""A model as CasADi functions, from the same statements as its exported code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from narxis.core.arrays import Floats
from narxis.core.errors import InvalidInput
from narxis.core.model.export.code import Language, Statement
from narxis.core.model.kinds import kind_of
from narxis.core.schema.model import Model
from narxis.library.extras import extra

_TRANSFORMS = {
    "abs": "casadi.fabs({0})",
    "sqrt": "(casadi.sign({0}) * casadi.sqrt(casadi.fabs({0})))",
    "pos": "casadi.fmax({0}, 0)",
} | {name: f"casadi.{name}({{0}})" for name in ("sign", "exp", "tanh", "sin", "cos")}


@dataclass(frozen=True)
class CasadiModel:
    """Vectors u and y have the order of the model's inputs and outputs."""

    step: Any
    """The `casadi.Function` (x, u) -> (x_next, y)."""
    history: int
    _observe: Any
    _gains: Floats
    _wait: int

    def initial_state(self, u: ArrayLike, y: ArrayLike) -> Floats:
        """The state after these measured rows, of which there must be at least `history`."""
        y = np.reshape(y, (-1, self.step.size1_out(1)))
        u = np.reshape(u, (len(y), self.step.size1_in(1)))
        if len(y) < self.history:
            raise InvalidInput(f"The state needs {self.history} rows, not {len(y)}.", "y")
        state = np.zeros(self.step.size1_in(0))
        for row, measured in enumerate(zip(u, y, strict=True)):
            gains = self._gains[np.clip(row - self._wait, 0, len(self._gains) - 1)]
            state = self._observe(state, *measured, gains, row >= self._wait).full().ravel()
        return state


def casadi_model(model: Model) -> CasadiModel:
    """The state is the model's own, followed by the past samples that it reads."""
    casadi, longest = extra("casadi"), dict[int, int]()
    number = {name: place for place, name in enumerate([*model.inputs, *model.outputs])}

    def sample(name: str, lag: int) -> str:
        longest[number[name]] = max(longest.get(number[name], 0), lag)
        return f"signals[{number[name]}][{lag}]"

    def median(*values: Any) -> Any:
        ranked = list(values)
        for end in range(len(ranked), 1, -1):
            for i in range(1, end):
                ranked[i - 1 : i + 1] = (
                    sort(*ranked[i - 1 : i + 1]) for sort in (casadi.fmin, casadi.fmax)
                )
        return (ranked[(len(ranked) - 1) // 2] + ranked[len(ranked) // 2]) / 2

    clip, kind = "casadi.fmin(casadi.fmax({0}, {1}), {2})", kind_of(model)
    language = Language(sample, _TRANSFORMS, clip, "casadi.sqrt({0})", "median({0})")
    code = kind.code(language)
    sizes = (
        code.states + sum(longest.values()),
        len(model.inputs),
        len(model.outputs),
        len(code.columns),
        1,
    )
    x, u, y, g, started = (
        casadi.SX.sym(*pair) for pair in zip(("x", "u", "y", "g", "started"), sizes, strict=True)
    )
    own, past = x.elements()[: code.states], iter(x.elements()[code.states :])
    now = [*u.elements(), *y.elements()]
    signals = {
        place: [now[place], *(next(past) for _ in range(lags))] for place, lags in longest.items()
    }

    def after(statements: Sequence[Statement]) -> dict[str, Any]:
        """The statements hold numbers and numbered names, and none of the users' text."""
        names = {"x": [*own], "t": [0] * code.scratch, "y": y.elements(), "g": g.elements()}
        names |= {"casadi": casadi, "median": median, "signals": signals}
        for target, parts in [*code.always, *statements]:
            exec(f"{target} = {' '.join(parts)}", names)
        return names

    aged = casadi.SX(casadi.vertcat(*(value for line in signals.values() for value in line[:-1])))
    free = after([*code.free, *((f"y[{o}]", parts) for o, parts in enumerate(code.outputs))])
    outputs = casadi.SX(casadi.vertcat(*free["y"]))
    following = casadi.vertcat(*free["x"], casadi.substitute(aged, y, outputs))
    observed = casadi.vertcat(*(started * value for value in after(code.measured)["x"]), aged)
    return CasadiModel(
        casadi.Function("step", [x, u], [following, outputs], ["x", "u"], ["x_next", "y"]),
        kind.needs(with_noise=False).history,
        casadi.Function("observe", [x, u, y, g, started], [observed]),
        np.transpose(code.columns) if code.columns else np.empty((1, 0)),
        code.wait,
    )
