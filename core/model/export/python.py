"""A Python module that needs only the standard library."""

from narxis.core.model.export.code import Language, notes, row
from narxis.core.model.kind import Kind

_TRANSFORMS = {
    "abs": "abs({0})",
    "sign": "(({0} > 0) * 1.0 - ({0} < 0))",
    "sqrt": "math.copysign(math.sqrt(abs({0})), {0})",
    "pos": "max({0}, 0.0)",
} | {name: f"math.{name}({{0}})" for name in ("exp", "tanh", "sin", "cos")}

_MODULE = '''"""{notes}"""

import math

INPUTS = {inputs!r}
OUTPUTS = {outputs!r}
HISTORY = {history}  # rows that a step looks back
_READ_INPUTS = {read_inputs!r}
_READ_OUTPUTS = {read_outputs!r}


def step(inputs, outputs, k):
    """The outputs at row k >= HISTORY, from inputs up to row k and outputs before it."""
{bindings}    return {{
{equations}    }}


def simulate(inputs, initial_outputs, rows=None):
    """A free run. Both arguments, and the result, are dicts of sequences by signal name.

    The result covers every row: first the initial outputs, at least HISTORY of each (NaN for an
    output that needs and has none), then the run. A model with no inputs needs `rows`.
    """
    if rows is None:
        if not inputs:
            raise ValueError("With no inputs, give the number of rows.")
        rows = min(len(inputs[name]) for name in _READ_INPUTS or inputs)
    inputs = {{name: [float(x) for x in inputs[name]] for name in _READ_INPUTS}}
    outputs = {{name: [float(x) for x in initial_outputs.get(name, ())] for name in OUTPUTS}}
    start = max(HISTORY, *map(len, outputs.values()))
    if HISTORY < start >= rows:
        raise ValueError("The initial outputs cover every row. Give only the first few.")
    for name, values in outputs.items():
        if name in _READ_OUTPUTS and len(values) < start:
            raise ValueError(f"{{name!r}} needs {{start}} initial outputs, not {{len(values)}}.")
        values += [math.nan] * (start - len(values))
    for k in range(start, rows):
        for name, value in step(inputs, outputs, k).items():
            if not math.isfinite(value):
                raise OverflowError(f"The run is not finite at row {{k}}.")
            outputs[name].append(value)
    return {{name: values[:rows] for name, values in outputs.items()}}
'''


def python_source(kind: Kind) -> str:
    model = kind.model
    needs = kind.needs(with_noise=False)
    local = {name: f"y{i}" for i, name in enumerate(needs.outputs, 1)}
    local |= {name: f"u{i}" for i, name in enumerate(needs.inputs, 1)}
    language = Language(lambda name, lag: f"{local[name]}[{row(lag)}]", _TRANSFORMS)
    bindings = [
        f"    {variable} = {'inputs' if name in needs.inputs else 'outputs'}[{name!r}]\n"
        for name, variable in local.items()
    ]
    equations = [
        f"        {output!r}: (\n"
        + "".join(f"            {part}\n" for part in parts)
        + "        ),\n"
        for output, parts in zip(model.outputs, kind.summands(language), strict=True)
    ]
    return _MODULE.format(
        notes="\n".join(notes(model)),
        inputs=model.inputs,
        outputs=model.outputs,
        history=needs.history,
        read_inputs=list(needs.inputs),
        read_outputs=list(needs.outputs),
        bindings="".join(bindings),
        equations="".join(equations),
    )
