"""A function file for MATLAB and Octave."""

import math

from narxis.core.model.export.code import Language, lowering, notes, row
from narxis.core.model.kind import Kind

_TRANSFORMS = {
    "sqrt": "(sign({0}) * sqrt(abs({0})))",
    "pos": "narxis_clip({0}, 0, Inf)",
} | {name: f"{name}({{0}})" for name in ("abs", "sign", "exp", "tanh", "sin", "cos")}

_FILE = """function model = {prefix}_model()
% {notes}
%
%   model = {prefix}_model();
%   y = model.simulate(u, y0);    % a free run; with no inputs, u is zeros(rows, 0)
%   {usage}
%
% u and y have one row per sample, and columns in the order of model.inputs and model.outputs.
% y0 holds the first rows of y, at least model.history of them.
    model.inputs = {{{inputs}}};
    model.outputs = {{{outputs}}};
    model.history = {history};
    model.sample_period = {period};
    % For the inputs and then the outputs: each one's unit, and a row with its range in training.
    model.units = {{{units}}};
    model.ranges = [{ranges}];
{handles}end
{step}
function y = narxis_simulate(u, y0)
    if size(u, 2) ~= {input_count}
        error('narxis:inputs', 'u needs {input_count} column(s), and one row per sample.');
    end
    start = size(y0, 1);
    if start < {history} || (start > 0 && size(y0, 2) ~= {output_count})
        error('narxis:initial', 'y0 needs {output_count} column(s) and at least {history} row(s).');
    end
    if start > {history} && start >= size(u, 1)
        error('narxis:initial', 'y0 covers every row. Give only the first few.');
    end
    u = double(u);
    y = NaN(size(u, 1), {output_count});
    if start > 0
        y(1:start, :) = y0;
    end
{start}    for k = start + 1:size(u, 1)
        {advance}
        if ~all(isfinite(y(k, :)))
            error('narxis:diverged', 'The run is not finite at row %d.', k);
        end
    end
end
{helpers}"""

_STEP = """
function next = narxis_step(u, y, k)
    next = zeros(1, {output_count});
{result}end
"""

_STEP_WITH_STATE = """
function x = narxis_initial_state(u, y, rows)
    gains = [
{gains}    ];
    x = zeros(1, {states});
    for k = {wait} + 1:rows
        [~, x] = narxis_step(u, y, k, x, gains(min(k - {wait}, end), :));
    end
end

function [next, x] = narxis_step(u, y, k, x, g)
    next = zeros(1, {output_count});
    t = zeros(1, {scratch});
{always}    if nargin == 5
{measured}        return;
    end
{free}{result}end
"""

_CLIP = """
function x = narxis_clip(x, low, high)
    % min and max would turn NaN into a bound.
    if x < low
        x = low;
    elseif x > high
        x = high;
    end
end
"""

_PREPARE = """
function [u, y] = narxis_prepare(u, y)
    % From the training data's rate to the model's.
    u = narxis_lowered(double(u), {width});
    y = narxis_lowered(double(y), 1);
end

function rows = narxis_lowered(values, width)
    first = values(1, :);
    values = values - first;
    for section = [{sections}]'
        values = filter(section(1:3), [1; section(4:5)], values, [], 1);
    end
    starts = 1:{factor}:size(values, 1);
    rows = zeros(numel(starts), size(values, 2));
    for k = 1:numel(starts)
        rows(k, :) = first + mean(values(starts(k):min(starts(k) + width - 1, end), :), 1);
    end
end
"""


def _text(name: str) -> str:
    if name.isascii():
        return "'" + name.replace("'", "''") + "'"
    # Bytes read the same whatever encoding the file is opened in.
    return f"native2unicode(uint8({list(name.encode())}), 'UTF-8')"


def _matrix(rows: list[list[float]]) -> str:
    return "; ".join(", ".join(map(repr, row)) for row in rows).replace("nan", "NaN")


def matlab_source(kind: Kind, prefix: str) -> str:
    model, lowered = kind.model, lowering(kind.model)
    column = {name: ("y", i) for i, name in enumerate(model.outputs, 1)}
    column |= {name: ("u", i) for i, name in enumerate(model.inputs, 1)}
    language = Language(
        lambda name, lag: f"{column[name][0]}({row(lag)}, {column[name][1]})",
        _TRANSFORMS,
        clip="narxis_clip({0}, {1}, {2})",
        root="sqrt({0})",
        middle="median([{0}])",
        joint=" ...\n{0}",
        end=";",
        element=lambda array, place: f"{array}({place + 1})",
    )
    code, names = kind.code(language), [*model.inputs, *model.outputs]
    step = (_STEP_WITH_STATE if code.states else _STEP).format(
        output_count=len(model.outputs),
        result=language.assignments(
            [(f"next({i})", parts) for i, parts in enumerate(code.outputs, 1)]
        ),
        gains="".join(f"        {row}\n" for row in code.gain_rows(language)),
        **code.spelt(language),
    )
    helpers = _CLIP if "narxis_clip" in step else ""
    if lowered:
        helpers += _PREPARE.format(
            factor=lowered.factor, width=lowered.width, sections=_matrix(lowered.sections)
        )
    functions = [
        "step",
        "simulate",
        *["initial_state"] * bool(code.states),
        *["prepare"] * bool(lowered),
    ]
    advance = "[y(k, :), x] = {}step(u, y, k, x);" if code.states else "y(k, :) = {}step(u, y, k);"
    start = "x = {}initial_state(u, y, start); " if code.states else ""
    return _FILE.format(
        prefix=prefix,
        notes="\n% ".join(notes(model)),
        usage=(start + advance).replace("{}", "model."),
        inputs=", ".join(map(_text, model.inputs)),
        outputs=", ".join(map(_text, model.outputs)),
        input_count=len(model.inputs),
        output_count=len(model.outputs),
        history=kind.needs(with_noise=False).history,
        period=model.sample_period or "NaN",
        units=", ".join(_text(model.units.get(name, "")) for name in names),
        ranges=_matrix([list(model.ranges.get(name, [math.nan] * 2)) for name in names]),
        handles="".join(f"    model.{name} = @narxis_{name};\n" for name in functions),
        step=step,
        start=start and f"    {start.format('narxis_').strip()}\n",
        advance=advance.format("narxis_"),
        helpers=helpers,
    )
