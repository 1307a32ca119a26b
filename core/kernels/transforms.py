"""The functions that a factor may apply to its signal, and their derivatives."""

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.kernels.jit import kernel

IDENTITY, ABS, SIGN, SQRT, EXP, TANH, SIN, COS, POS, BEYOND = range(10)
"""`BEYOND` is how far a signal lies outside its bounds. Every other code sees it clipped."""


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
def outside(code: int, x: float, offset: float, low: float, high: float) -> float:
    """A channel's value where its signal may have left its bounds."""
    clipped = low if x < low else high if x > high else x
    return x - clipped if code == BEYOND else transformed(code, clipped - offset)


@kernel
def slope(code: int, x: float) -> float:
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
        slopes[k] = slope(code, signal[k] - offset)
