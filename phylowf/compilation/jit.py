"""How kernels are compiled and cached. No other module calls `numba.njit`.

Kernels are serial, but let other threads run beside them. They compile on first use, and are
cached under `PHYLOWF_CACHE`, or else in the user's cache folder.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from llvmlite import binding
from numba.extending import intrinsic

from phylowf.compilation.source import module_hash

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
    if options:
        return cast(Function, compiled)  # cached as part of its callers
    # numba would not notice an edit to a kernel that this one calls in another file.
    folder = _processor_cache() / module_hash(Path(function.__code__.co_filename))
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    with suppress(RuntimeError):  # no folder is writable, so every process compiles
        compiled.enable_caching()
    numba.config.CACHE_DIR = users_folder
    return cast(Function, compiled)


@cache
def _processor_cache() -> Path:
    """One folder per kind of processor, because a cluster's nodes share the home directory."""
    root = os.environ.get("PHYLOWF_CACHE") or platformdirs.user_cache_dir("phylowf")
    target = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    return Path(root, hashlib.sha256((numba.__version__ + target).encode()).hexdigest()[:12])


@cache
def vector_registers() -> tuple[int, int]:
    """How many there are, and the bytes in each. Other processors have room for as much as AVX2."""
    return (32, 64) if binding.get_host_cpu_features().get("avx512f") else (16, 32)


@cache
def lane_lookup() -> str | None:
    """The instruction, if any, that picks lanes of a register of single-precision numbers."""
    features = binding.get_host_cpu_features()
    if features.get("avx512f"):
        return "llvm.x86.avx512.permvar.sf.512"
    return "llvm.x86.avx2.permps" if features.get("avx2") else None


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in an unsigned 64-bit word; for use inside kernels."""
    return numba.int64(numba.uint64), lambda _, builder, __, values: builder.ctpop(values[0])
