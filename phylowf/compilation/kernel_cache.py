"""Compiled kernels on disk: one file for each kernel, signature and kind of processor.

numba's own cache does not notice an edit to a kernel that is called from another file, and is
outdated by any edit to the kernel's own file. It also fails on a full disk or a damaged index, and
does not read a folder that it cannot write.
"""

import hashlib
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from phylowf import IMPORTED_AT
from phylowf.compilation import cache
from phylowf.compilation.source import PACKAGE, definition_hash

# Those of numba's settings that change the code, apart from the choice of processor.
_SETTINGS = "OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "USING_SVML"


def keep_compiled(dispatcher: Any) -> None:
    """Cache a kernel by all that it can reach, if it is at the top of a module of phylowf."""
    if numba.config.DISABLE_JIT:
        return
    path, name = Path(dispatcher.__code__.co_filename), dispatcher.__qualname__
    if name.isidentifier() and PACKAGE in path.parents:
        digest, files = definition_hash(path, name)
        if not any(IMPORTED_AT < file.stat().st_mtime <= time.time() for file in files):
            dispatcher._cache = _KernelCache(f"{dispatcher.__module__}.{name}", digest)


class _KernelCache(NullCache):
    def __init__(self, name: str, digest: str) -> None:
        self._name, self._digest = name, digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        saved = cache.load(self._entry(signature, context.codegen()))
        return CompileResult._rebuild(context, *pickle.loads(saved)) if saved else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # which are addresses in this process
            cache.save(self._entry(signature, compiled.codegen), dumps(compiled._reduce()))

    def _entry(self, signature: Any, codegen: Any) -> str:
        versions = [sys.implementation.cache_tag, *(m.__version__ for m in (numba, llvmlite, np))]
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        key = [self._digest, _spelled(signature), codegen.magic_tuple(), versions, settings]
        return f"kernels/{self._name}.{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"


def _spelled(kind: Any) -> Any:
    """numba's name for the type of a named tuple leaves out its module and its fields' names."""
    if isinstance(kind, tuple | numba.types.BaseTuple):
        named = getattr(kind, "instance_class", None), getattr(kind, "fields", None)
        return [*named, *map(_spelled, kind)]
    return str(kind)
