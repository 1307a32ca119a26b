"""The simulator: run polynomial difference equations, and differentiate the run.

Channels, variables and monomials are laid out as in `products`. `fed_by[c]` is the equation whose
result channel `c` holds, as `transform(result - offset)`, or is negative for any other channel.
"""

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.kernels.jit import kernel

IDENTITY, ABS, SIGN, SQRT, EXP, TANH, SIN, COS, POS = range(9)
MEASURED, NOISE = -1, -2
"""`fed_by` for a channel that is known throughout, and for a past residual."""
_BLOCK = 256

Wiring = tuple[Ints, Ints, Ints, Floats, Ints]
"""Each variable's channel and lag; each channel's equation, offset and transform."""


@kernel
def transformed(code: int, x: float) -> float:
    if code == IDENTITY:
        return x
    if code == ABS:
        return abs(x)
    if code == SIGN:
        return float(np.sign(x))
    if code == SQRT:
        return float(np.sign(x) * np.sqrt(abs(x)))
    if code == EXP:
        return float(np.exp(x))
    if code == TANH:
        return float(np.tanh(x))
    if code == SIN:
        return float(np.sin(x))
    if code == COS:
        return float(np.cos(x))
    return 0.0 if x < 0 else x


@kernel
def _slope(code: int, x: float) -> float:
    if code == ABS:
        return float(np.sign(x))
    if code == SQRT:
        return float(0.5 / np.sqrt(abs(x))) if x != 0 else 0.0
    if code == EXP:
        return float(np.exp(x))
    if code == TANH:
        return float(1 - np.tanh(x) ** 2)
    if code == SIN:
        return float(np.cos(x))
    if code == COS:
        return float(-np.sin(x))
    return 1.0 if code == POS and x > 0 else 0.0


@kernel
def fill_channel(signal: Floats, offset: float, code: int, channel: Floats) -> None:
    for k in range(signal.size):
        channel[k] = signal[k] - offset
    if code != IDENTITY:
        for k in range(signal.size):
            channel[k] = transformed(code, channel[k])


@kernel
def fill_slopes(signal: Floats, offset: float, code: int, slopes: Floats) -> None:
    """The derivative of a transformed channel against its signal."""
    for k in range(signal.size):
        slopes[k] = _slope(code, signal[k] - offset)


@kernel
def _add_product(
    flat: Floats, addresses: Ints, first: int, weight: float, total: Floats, scratch: Floats
) -> None:
    """`total += weight * product of the factors`. Address 0 is the channel of ones."""
    count = total.size
    depth = addresses.size
    while depth > 2 and addresses[depth - 1] == 0:
        depth -= 1
    left, right = flat[addresses[0] + first :], flat[addresses[1] + first :]
    for place in range(2, depth):
        for i in range(count):
            scratch[i] = left[i] * right[i]
        left, right = scratch, flat[addresses[place] + first :]
    for i in range(count):
        total[i] += weight * left[i] * right[i]


@kernel
def _split_terms(
    samples: int, wiring: Wiring, monomials: Ints, equation: Ints, equations: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Split terms into measured and fed-back factors, and group those with equal fed-back ones.

    Returns each term's measured addresses and group, each group's fed-back addresses, and each
    equation's first group.
    """
    source, lag, fed_by, _, _ = wiring
    terms, degree = monomials.shape
    measured = np.zeros((terms, max(degree, 2)), np.int64)
    group_of = np.zeros(terms, np.int64)
    fed_back = np.zeros((terms + 1, max(degree, 2) + 1), np.int64)
    first_group = np.zeros(equations + 1, np.int64)
    groups = 0
    for output in range(equations):
        for term in range(terms):
            if equation[term] != output:
                continue
            fed_back[groups] = 0
            outer = inner = 0
            for variable in monomials[term]:
                address = source[variable] * samples - lag[variable]
                if fed_by[source[variable]] >= 0:
                    fed_back[groups, inner] = address
                    inner += 1
                elif variable != 0:
                    measured[term, outer] = address
                    outer += 1
            for group in range(first_group[output], groups + 1):
                same = True
                for place in range(degree):
                    same &= fed_back[group, place] == fed_back[groups, place]
                if same:
                    group_of[term] = group
                    break
            groups += group_of[term] == groups
        first_group[output + 1] = groups
    return measured, group_of, fed_back[:groups], first_group


@kernel
def simulate(
    values: Floats,
    wiring: Wiring,
    monomials: Ints,
    equation: Ints,
    coefficients: Floats,
    spans: Ints,
    limit: Floats,
    results: Floats,
) -> int:
    """Run the equations over each [start, stop) in `spans`, writing `results` and the channels.

    Returns the row at which a result passed its limit, where the run ends, or -1.
    """
    _, _, fed_by, offset, transform = wiring
    equations, samples = results.shape
    measured, group_of, fed_back, first_group = _split_terms(
        samples, wiring, monomials, equation, equations
    )
    fed = np.flatnonzero(fed_by >= 0)
    flat = values.reshape(-1)
    drive = np.empty((fed_back.shape[0], _BLOCK + 8))
    scratch = np.empty(_BLOCK)
    for span in range(spans.shape[0]):
        for first in range(spans[span, 0], spans[span, 1], _BLOCK):
            count = min(_BLOCK, spans[span, 1] - first)
            # Measured factors do not depend on the run, so they are multiplied a block at a time.
            drive[:, :count] = 0.0
            for term in range(coefficients.size):
                total = drive[group_of[term], :count]
                _add_product(flat, measured[term], first, coefficients[term], total, scratch)
            for i in range(count):
                k = first + i
                for output in range(equations):
                    result = 0.0
                    # Backwards, since short lags tend to come first and must wait the longest.
                    for index in range(first_group[output + 1] - 1, first_group[output] - 1, -1):
                        group = np.uint64(index)
                        product = drive[group, i] * flat[np.uint64(fed_back[group, 1] + k)]
                        place = 2
                        while fed_back[group, place] != 0:
                            product *= flat[np.uint64(fed_back[group, place] + k)]
                            place += 1
                        result += product * flat[np.uint64(fed_back[group, 0] + k)]
                    if not abs(result) <= limit[output]:
                        return k
                    results[output, np.uint64(k)] = result
                    for index in range(fed.size):
                        channel = np.uint64(fed[index])
                        if fed_by[channel] == output:
                            value = result - offset[channel]
                            if transform[channel] != IDENTITY:
                                value = transformed(transform[channel], value)
                            values[channel, np.uint64(k)] = value
    return -1


@kernel
def differentiate(
    values: Floats,
    wiring: Wiring,
    monomials: Ints,
    equation: Ints,
    coefficients: Floats,
    spans: Ints,
    results: Floats,
    jacobian: Floats,
) -> None:
    """Write d results[o, k] / d coefficients[j] for a finished run into `jacobian[o, k, j]`.

    Rows outside `spans` must hold zeros. A term whose coefficient is zero is a candidate: it gets
    a column without having taken part in the run.
    """
    source, lag, fed_by, offset, transform = wiring
    equations, samples = results.shape
    terms, degree = monomials.shape
    flat = values.reshape(-1)
    addresses = np.zeros((terms, max(degree, 2)), np.int64)
    linked = np.zeros((equations, source.size), np.bool_)
    for term in range(terms):
        for place in range(degree):
            variable = monomials[term, degree - 1 - place]
            addresses[term, place] = source[variable] * samples - lag[variable]
            if fed_by[source[variable]] >= 0 and coefficients[term] != 0:
                linked[equation[term], variable] = True
    link_output, link_variable = np.nonzero(linked)
    # Wide Jacobians take short blocks, so that the rows being filled stay in cache.
    block = _BLOCK if terms < 64 else 32
    gains = np.empty((link_output.size, block))
    column, scratch = np.empty(block), np.empty(block)
    others = np.empty(addresses.shape[1], np.int64)
    for span in range(spans.shape[0]):
        for first in range(spans[span, 0], spans[span, 1], block):
            count = min(block, spans[span, 1] - first)
            if equations > 1:
                jacobian[:, first : first + count] = 0.0
            part = column[:count]
            for term in range(terms):
                part[:] = 0.0
                _add_product(flat, addresses[term], first, 1.0, part, scratch)
                rows = jacobian[equation[term], first:]
                for i in range(count):
                    rows[i, term] = part[i]
            for link in range(link_output.size):
                variable = link_variable[link]
                gain = gains[link, :count]
                gain[:] = 0.0
                for term in range(terms):
                    if coefficients[term] != 0 and equation[term] == link_output[link]:
                        for place in range(degree):
                            if monomials[term, degree - 1 - place] == variable:
                                for other in range(others.size):
                                    others[other] = 0 if other == place else addresses[term, other]
                                _add_product(flat, others, first, coefficients[term], gain, scratch)
                channel = source[variable]
                if transform[channel] != IDENTITY:
                    past = results[fed_by[channel], first - lag[variable] :]
                    for i in range(count):
                        gain[i] *= _slope(transform[channel], past[i] - offset[channel])
            for i in range(count):
                for link in range(link_output.size):
                    variable = link_variable[link]
                    output, origin = link_output[link], fed_by[source[variable]]
                    now, then = np.uint64(first + i), np.uint64(first + i - lag[variable])
                    weight = gains[link, i]
                    for term in range(terms):
                        jacobian[output, now, term] += weight * jacobian[origin, then, term]
