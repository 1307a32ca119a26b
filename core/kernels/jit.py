"""The one set of compiler options that every kernel uses."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning,
# because they mark missing samples and diverged runs.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
FINGERPRINT = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:12]
"""Of every kernel's source. A kernel's machine code holds that of the kernels it calls, but numba
checks only its own file."""


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code on disk, where there is room to write."""
    # numba names a function's cache files after it.
    function.__qualname__ = f"{function.__name__}_{FINGERPRINT}"
    compiler = partial(numba.njit, function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    try:
        return cast(Function, compiler(cache=True))
    except RuntimeError:
        return cast(Function, compiler())


def portable(function: Function) -> Function:
    """Plain Python when Python calls it, and compiled into any kernel that does."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """`portable`, for glue. Every level of calls compiles all that lies below it once more."""
    # These are what numba looks for on a function compiled with inline="always".
    vars(function).update(targetoptions={"inline": "always"}, py_func=function)
    return portable(function)
