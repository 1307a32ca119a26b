"""A C99 file with no state and no allocation."""

import re

from narxis.core.model.export.code import Language, notes
from narxis.core.model.kind import Kind

_TRANSFORMS = {
    "abs": "fabs({0})",
    "sign": "(double)(({0} > 0) - ({0} < 0))",
    "sqrt": "copysign(sqrt(fabs({0})), {0})",
    "pos": "fmax({0}, 0.0)",
} | {name: f"{name}({{0}})" for name in ("exp", "tanh", "sin", "cos")}

_FILE = """/* {notes}
 *
 * Signals are stored row by row: u[k * NARXIS_INPUTS + i] is input i at row k, and y alike.
 * The name lists give the order of the columns. Link with -lm.
 */
#include <math.h>

#define NARXIS_INPUTS {inputs}
#define NARXIS_OUTPUTS {outputs}
#define NARXIS_HISTORY {history} /* rows that a step looks back */

const char *const narxis_input_names[] = {{{input_names}}};
const char *const narxis_output_names[] = {{{output_names}}};

#define U(i, lag) u[(k - (lag)) * NARXIS_INPUTS + (i)]
#define Y(i, lag) y[(k - (lag)) * NARXIS_OUTPUTS + (i)]

/* Write row k >= NARXIS_HISTORY of y, from inputs up to row k and outputs before it. */
void narxis_step(const double *u, double *y, long k)
{{
    (void)u;
{equations}}}

/* A free run over rows start to rows - 1. The rows of y before start >= NARXIS_HISTORY hold the
 * initial outputs. Returns the first row that could not be computed, or -1 if all were. */
long narxis_simulate(const double *u, double *y, long start, long rows)
{{
    if (start < NARXIS_HISTORY)
        return 0;
    for (long k = start; k < rows; k++) {{
        narxis_step(u, y, k);
        for (int i = 0; i < NARXIS_OUTPUTS; i++)
            if (!isfinite(Y(i, 0)))
                return k;
    }}
    return -1;
}}

#undef U
#undef Y
"""


def _names(names: list[str]) -> str:
    """String literals, ended by a null pointer. Octal escapes also rule out trigraphs."""
    escaped = [
        re.sub(rb"[^\w ().,+-]", lambda byte: b"\\%03o" % byte[0][0], name.encode()).decode()
        for name in names
    ]
    return "".join(f'"{name}", ' for name in escaped) + "0"


def c_source(kind: Kind) -> str:
    model = kind.model
    column = {name: f"Y({i}" for i, name in enumerate(model.outputs)}
    column |= {name: f"U({i}" for i, name in enumerate(model.inputs)}
    language = Language(
        lambda name, lag: f"{column[name]}, {lag})", _TRANSFORMS, "fmin(fmax({0}, {1!r}), {2!r})"
    )
    equations = [
        f"    Y({i}, 0) = " + "\n        ".join(parts) + ";\n"
        for i, parts in enumerate(kind.summands(language))
    ]
    return _FILE.format(
        notes="\n * ".join(notes(model)),
        inputs=len(model.inputs),
        outputs=len(model.outputs),
        history=kind.needs(with_noise=False).history,
        input_names=_names(model.inputs),
        output_names=_names(model.outputs),
        equations="".join(equations),
    )
