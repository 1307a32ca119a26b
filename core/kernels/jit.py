"""The one set of compiler options that every kernel uses."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning,
# because they mark missing samples and diverged runs.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code on disk."""
    compiler = numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    return cast(Function, compiler(function))


def portable(function: Function) -> Function:
    """Plain Python when Python calls it, and compiled into any kernel that does."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """`portable`, for glue. Every level of calls compiles all that lies below it once more."""
    # These are what numba looks for on a function compiled with inline="always".
    vars(function).update(targetoptions={"inline": "always"}, py_func=function)
    return portable(function)
