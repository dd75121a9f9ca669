"""How kernels are compiled. No other module calls `numba.njit`.

Kernels are serial, but let other threads run beside them. They compile on first use.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from phylowf.compilation.kernel_cache import keep_compiled

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function over plain arrays."""
    return _compile(function)


def inner_kernel(function: Function) -> Function:
    """Compile a function that allocates nothing and that only other kernels call.

    It does without reference counts and Python wrappers, which makes it quicker to compile and
    to call.
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """Compile an `inner_kernel` that is always merged into its caller."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def pasted(function: Function) -> Function:
    """Copy a function's body into its callers before they are compiled.

    numba optimises all that a kernel calls again at each level of calls. Pasting the small
    functions that lie above the pruning kernel saves those levels.
    """
    return _compile(function, inline="always")


def _compile(function: Function, **options: bool | str) -> Function:
    compiled = numba.njit(
        function, error_model="numpy", no_cfunc_wrapper=True, nogil=not options, **options
    )
    if not options:  # the others are cached as part of their callers
        keep_compiled(compiled)
    return cast(Function, compiled)


@cache
def vector_registers() -> tuple[int, int]:
    """How many there are, and the bytes in each. Other processors have room for as much as AVX2."""
    return (32, 64) if _has_features("avx", "avx2", "avx512f") else (16, 32)


@cache
def lane_lookup() -> str | None:
    """The instruction, if any, that picks lanes of a register of single-precision numbers."""
    if _has_features("avx", "avx2", "avx512f"):
        return "llvm.x86.avx512.permvar.sf.512"
    return "llvm.x86.avx2.permps" if _has_features("avx", "avx2") else None


def _has_features(*names: str) -> bool:
    """Of the processor that numba compiles for, which its settings can make a lesser one."""
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    return {f"+{name}" for name in names} <= set(features.split(","))


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in an unsigned 64-bit word; for use inside kernels."""
    return numba.int64(numba.uint64), lambda _, builder, __, values: builder.ctpop(values[0])
