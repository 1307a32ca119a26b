"""A Python module that needs only the standard library."""

from narxis.core.model.export.code import Code, Language, lowering, notes, row
from narxis.core.model.kind import Kind

_TRANSFORMS = {
    "abs": "abs({0})",
    "sign": "(math.copysign(1.0, {0}) if abs({0}) > 0 else {0})",
    "sqrt": "math.copysign(math.sqrt(abs({0})), {0})",
    "pos": "max({0}, 0.0)",
} | {name: f"math.{name}({{0}})" for name in ("exp", "tanh", "sin", "cos")}

_MODULE = '''"""{notes}"""

{imports}

INPUTS = {inputs!r}
OUTPUTS = {outputs!r}
HISTORY = {history}  # rows that a run needs before its first
SAMPLE_PERIOD = {period!r}  # in seconds
UNITS = {units!r}
RANGES = {ranges!r}  # in training
_READ_INPUTS = {read_inputs!r}
_READ_OUTPUTS = {read_outputs!r}
{step}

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
{start}    for k in range(start, rows):
        for name, value in step(inputs, outputs, k{state}).items():
            if not math.isfinite(value):
                raise OverflowError(f"The run is not finite at row {{k}}.")
            outputs[name].append(value)
    return {{name: values[:rows] for name, values in outputs.items()}}
{prepare}'''

_STEP = '''

def step(inputs, outputs, k):
    """The outputs at row k >= HISTORY, from inputs up to row k and outputs before it."""
{bindings}{result}'''

_STEP_WITH_STATE = '''_GAINS = [
{gains}]


def initial_state(inputs, outputs, rows):
    """The state after so many measured rows, at least HISTORY."""
    x = [0.0] * {states}
    for k in range({wait}, rows):
        step(inputs, outputs, k, x, _GAINS[min(k - {wait}, len(_GAINS) - 1)])
    return x


def step(inputs, outputs, k, x, g=None):
    """The outputs at row k, from inputs up to it and the state x, which it moves on."""
{bindings}    t = [0.0] * {scratch}
{always}    if g:
{measured}        return None
{free}{result}'''

_PREPARE = '''

def prepare(signals):
    """Sequences at the training data's rate, by signal name, brought to the model's."""
    prepared = {{}}
    for name, values in signals.items():
        first, values = float(values[0]), [float(x) - float(values[0]) for x in values]
        for b0, b1, b2, a1, a2 in {sections!r}:
            z1 = z2 = 0.0
            for k, x in enumerate(values):
                y = values[k] = b0 * x + z1
                z1, z2 = b1 * x - a1 * y + z2, b2 * x - a2 * y
        width = {width} if name in INPUTS else 1
        rows = (values[k : k + width] for k in range(0, len(values), {factor}))
        prepared[name] = [first + sum(row) / len(row) for row in rows]
    return prepared
'''


def _step(code: Code, language: Language, bindings: str, outputs: list[str]) -> str:
    sums = [
        f"        {output!r}: (\n"
        + "".join(f"            {part}\n" for part in parts)
        + "        ),\n"
        for output, parts in zip(outputs, code.outputs, strict=True)
    ]
    return (_STEP_WITH_STATE if code.states else _STEP).format(
        bindings=bindings,
        result=f"    return {{\n{''.join(sums)}    }}\n",
        gains="".join(f"    [{row}],\n" for row in code.gain_rows(language)),
        **code.spelt(language),
    )


def python_source(kind: Kind) -> str:
    model, needs, lowered = kind.model, kind.needs(with_noise=False), lowering(kind.model)
    local = {name: f"y{i}" for i, name in enumerate(needs.outputs, 1)}
    local |= {name: f"u{i}" for i, name in enumerate(needs.inputs, 1)}
    language = Language(
        lambda name, lag: f"{local[name]}[{row(lag)}]",
        _TRANSFORMS,
        clip="min(max({0}, {1}), {2})",
        root="math.sqrt({0})",
        middle="statistics.median([{0}])",
    )
    bindings = "".join(
        f"    {variable} = {'inputs' if name in needs.inputs else 'outputs'}[{name!r}]\n"
        for name, variable in local.items()
    )
    step = _step(code := kind.code(language), language, bindings, model.outputs)
    return _MODULE.format(
        notes="\n".join(notes(model)),
        imports="import math" + "\nimport statistics" * (model.kind == "ensemble"),
        inputs=model.inputs,
        outputs=model.outputs,
        history=needs.history,
        period=model.sample_period,
        units=model.units,
        ranges=model.ranges,
        read_inputs=list(needs.inputs),
        read_outputs=list(needs.outputs),
        step=step,
        start="    state = initial_state(inputs, outputs, start)\n" if code.states else "",
        state=", state" if code.states else "",
        prepare=_PREPARE.format(**lowered._asdict()) if lowered else "",
    )
