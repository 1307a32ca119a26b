"""The fixed text of the C export. `$p` is the prefix, `$P` the same in capitals."""

from string import Template

HEADER = Template("""/* $notes
 *
 * C99, with no allocation and no global state. Link with -lm. A row has one value for each input,
 * or for each output, in the order of the name lists. NaN in gives NaN out.
 */
#ifndef ${P}_MODEL_H
#define ${P}_MODEL_H

#define ${P}_INPUTS $inputs
#define ${P}_OUTPUTS $outputs
#define ${P}_HISTORY $history /* rows that a run needs before its first */
#define ${P}_SAMPLE_PERIOD $period /* in seconds; 0 if it is not known */

#ifdef __cplusplus
extern "C" {
#endif

/* Each list of names or units ends with a null pointer. */
extern const char *const ${p}_input_names[];
extern const char *const ${p}_output_names[];
extern const char *const ${p}_input_units[];
extern const char *const ${p}_output_units[];
/* The lowest and highest training value of each input, then of each output; NaN if not known. */
extern const $real ${p}_ranges[][2];

typedef struct {
    $real u[$input_cells];
    $real y[$output_cells];
    $real x[$state_cells];
    long observed;
} ${p}_state;

/* Start as if the plant had rested at the rows u and y. To start from measurements instead, give
 * null for y and then observe at least ${P}_HISTORY rows. */
void ${p}_state_init(${p}_state *state, const $real *u, const $real *y);

/* Move on by one row whose outputs y were measured. */
void ${p}_state_observe(${p}_state *state, const $real *u, const $real *y);

/* Move on by one row, and write its outputs to y. */
void ${p}_state_step(${p}_state *state, const $real *u, $real *y);

/* A free run over rows start to rows - 1, where u[k * ${P}_INPUTS + i] is input i at row k, and y
 * alike. The rows of y before start >= ${P}_HISTORY hold the initial outputs. Returns the first row
 * that could not be computed, or -1 if all were. */
long ${p}_simulate(const $real *u, $real *y, long start, long rows);
$declarations
#ifdef __cplusplus
}
#endif
#endif
""")

BODY = Template("""
#include <math.h>
#include <string.h>

const char *const ${p}_input_names[] = {$input_names};
const char *const ${p}_output_names[] = {$output_names};
const char *const ${p}_input_units[] = {$input_units};
const char *const ${p}_output_units[] = {$output_units};
const $real ${p}_ranges[][2] = {$ranges};

/* The state holds each input, then each output, less this. */
static const $real ${p}_centres[] = {$centres};
$helpers
#define U(i, lag) u[(k - (lag)) * ${P}_INPUTS + (i)]
#define Y(i, lag) y[(k - (lag)) * ${P}_OUTPUTS + (i)]

/* Write row k of y or, given the gains g of a warm-up, learn from it. */
static void ${p}_row(const $real *u, $real *y, long k, $real *x, const $real *g)
{
$statements}

#undef U
#undef Y

static void ${p}_push($real *rows, int width, const $real *row, const $real *centres)
{
    memmove(rows, rows + width, sizeof *rows * ${P}_HISTORY * (size_t)width);
    for (int i = 0; i < width; i++)
        rows[${P}_HISTORY * width + i] = row ? row[i] - centres[i] : 0;
}

void ${p}_state_init(${p}_state *state, const $real *u, const $real *y)
{
    memset(state, 0, sizeof *state);
    for (long k = 0; y && k < $resting; k++)
        ${p}_state_observe(state, u, y);
}

void ${p}_state_observe(${p}_state *state, const $real *u, const $real *y)
{
    ${p}_push(state->u, ${P}_INPUTS, u, ${p}_centres);
    ${p}_push(state->y, ${P}_OUTPUTS, y, ${p}_centres + ${P}_INPUTS);
$observing}

void ${p}_state_step(${p}_state *state, const $real *u, $real *y)
{
    ${p}_push(state->u, ${P}_INPUTS, u, ${p}_centres);
    ${p}_push(state->y, ${P}_OUTPUTS, 0, 0);
    ${p}_row(state->u, state->y, ${P}_HISTORY, state->x, 0);
    for (int i = 0; i < ${P}_OUTPUTS; i++)
        y[i] = state->y[${P}_HISTORY * ${P}_OUTPUTS + i] + ${p}_centres[${P}_INPUTS + i];
}

long ${p}_simulate(const $real *u, $real *y, long start, long rows)
{
    ${p}_state state;
    if (start < ${P}_HISTORY)
        return 0;
    ${p}_state_init(&state, 0, 0);
    for (long k = 0; k < rows; k++) {
        if (k < start)
            ${p}_state_observe(&state, u + k * ${P}_INPUTS, y + k * ${P}_OUTPUTS);
        else
            ${p}_state_step(&state, u + k * ${P}_INPUTS, y + k * ${P}_OUTPUTS);
        for (int i = 0; k >= start && i < ${P}_OUTPUTS; i++)
            if (!isfinite(y[k * ${P}_OUTPUTS + i]))
                return k;
    }
    return -1;
}
$definitions""")

GAINS = Template("""
static const $real ${p}_gains[][$gain_count] = {
$gains};
""")

OBSERVING = Template("""    if (state->observed >= $wait)
        ${p}_row(state->u, state->y, ${P}_HISTORY, state->x, ${p}_gains[state->observed - $wait]);
    if (state->observed < $last_gain)
        state->observed++;
""")

HELPERS = {
    "clip": Template("""
static $real ${p}_clip($real x, $real low, $real high)
{
    return x < low ? low : x > high ? high : x;
}
"""),
    "sign": Template("""
static $real ${p}_sign($real x)
{
    return x > 0 ? 1 : x < 0 ? -1 : x;
}
"""),
    "median": Template("""
static $real ${p}_median($real *x, int count)
{
    for (int i = 0; i < count; i++) {
        const $real value = x[i];
        int j = i;
        if (isnan(value))
            return value;
        for (; j > 0 && x[j - 1] > value; j--)
            x[j] = x[j - 1];
        x[j] = value;
    }
    return (x[(count - 1) / 2] + x[count / 2]) / 2;
}
"""),
}

STEP = (
    Template("""
/* Write row k >= ${P}_HISTORY of y, from inputs up to row k and outputs before it. */
void ${p}_step(const double *u, double *y, long k);
"""),
    Template("""
void ${p}_step(const double *u, double *y, long k)
{
    ${p}_row(u, y, k, 0, 0);
}
"""),
)
"""A declaration and its definition; likewise `PREPARE`."""

PREPARE = (
    Template("""
#define ${P}_DECIMATION $factor /* samples at the training data's rate in one row */

/* Brings one signal to the model's rate. It starts as all zeros. */
typedef struct {
    $real first, sum, z[$section_cells][2];
    long count;
    int started;
} ${p}_filter;

/* Take one sample. Returns 1 when a row of this signal is complete, and has written it to `row`. */
int ${p}_prepare(${p}_filter *filter, int is_input, $real sample, $real *row);
"""),
    Template("""
int ${p}_prepare(${p}_filter *filter, int is_input, $real sample, $real *row)
{
    static const $real sections[][5] = {$sections};
    const long width = is_input ? $width : 1, place = filter->count;
    if (!filter->started)
        filter->first = sample;
    filter->started = 1;
    sample -= filter->first;
    for (int i = 0; i < $section_cells; i++) {
        const $real *s = sections[i], filtered = s[0] * sample + filter->z[i][0];
        filter->z[i][0] = s[1] * sample - s[3] * filtered + filter->z[i][1];
        filter->z[i][1] = s[2] * sample - s[4] * filtered;
        sample = filtered;
    }
    filter->sum = place ? filter->sum + sample : sample;
    filter->count = (place + 1) % ${P}_DECIMATION;
    if (place != width - 1)
        return 0;
    *row = filter->first + filter->sum / ($real)width;
    return 1;
}
"""),
)
