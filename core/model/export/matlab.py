"""A function file for MATLAB and Octave."""

from narxis.core.model.export.code import Language, notes, row
from narxis.core.model.kind import Kind

_TRANSFORMS = {
    "sqrt": "(sign({0}) * sqrt(abs({0})))",
    "pos": "max({0}, 0)",
} | {name: f"{name}({{0}})" for name in ("abs", "sign", "exp", "tanh", "sin", "cos")}

_FILE = """function model = narxis_model()
% {notes}
%
%   model = narxis_model();
%   y = model.simulate(u, y0);    % a free run; with no inputs, u is zeros(rows, 0)
%   y(k, :) = model.step(u, y, k);
%
% u and y have one row per sample, and columns in the order of model.inputs and model.outputs.
% y0 holds the first rows of y, at least model.history of them.
    model.inputs = {{{inputs}}};
    model.outputs = {{{outputs}}};
    model.history = {history};
    model.step = @narxis_step;
    model.simulate = @narxis_simulate;
end

function next = narxis_step(u, y, k)
    next = zeros(1, {output_count});
{equations}end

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
    for k = start + 1:size(u, 1)
        y(k, :) = narxis_step(u, y, k);
        if ~all(isfinite(y(k, :)))
            error('narxis:diverged', 'The run is not finite at row %d.', k);
        end
    end
end
"""


def _text(name: str) -> str:
    if name.isascii():
        return "'" + name.replace("'", "''") + "'"
    # Bytes read the same whatever encoding the file is opened in.
    return f"native2unicode(uint8({list(name.encode())}), 'UTF-8')"


def matlab_source(kind: Kind) -> str:
    model = kind.model
    column = {name: ("y", i) for i, name in enumerate(model.outputs, 1)}
    column |= {name: ("u", i) for i, name in enumerate(model.inputs, 1)}
    language = Language(
        lambda name, lag: f"{column[name][0]}({row(lag)}, {column[name][1]})", _TRANSFORMS
    )
    equations = [
        f"    next({i}) = " + " ...\n        ".join(parts) + ";\n"
        for i, parts in enumerate(kind.summands(language), 1)
    ]
    return _FILE.format(
        notes="\n% ".join(notes(model)),
        inputs=", ".join(map(_text, model.inputs)),
        outputs=", ".join(map(_text, model.outputs)),
        input_count=len(model.inputs),
        output_count=len(model.outputs),
        history=kind.needs(with_noise=False).history,
        equations="".join(equations),
    )
