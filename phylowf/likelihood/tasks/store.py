"""The results of finished tasks, each in a file that is named by a digest of what it depends on."""

import hashlib
import json
import os
import zipfile
from collections.abc import Collection
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phylowf.likelihood.explore import Exploration, Ranked
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.inference.evidence import Evidence
from phylowf.likelihood.inference.scores import Scores
from phylowf.likelihood.inference.stretches import Stretch
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.fitter import Estimate
from phylowf.likelihood.optimise.history import Pairs
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.search import Rules, SearchState
from phylowf.tree.constraints import Constraint
from phylowf.tree.moves import Move
from phylowf.tree.tree import Taxa, Tree

_RECORDS = {
    kind.__name__: kind
    for kind in (
        Constraint, Estimate, Exploration, Fit, Move, Pairs, Ranked, Rules, SearchState, Stopping,
        Stretch, Scores, Evidence,
    )
}  # fmt: skip


class Store:
    """A damaged or missing file only means that its task runs again.

    Args:
        salt: A digest of all that the tasks depend on besides their arguments.
    """

    def __init__(self, folder: Path, taxa: Taxa, salt: str) -> None:
        self._folder, self._taxa, self._salt = folder, taxa, salt

    def key(self, name: str, arguments: Any) -> str:
        return digest((self._salt, name, arguments))

    def get(self, key: str) -> Any:
        """Raises `KeyError` unless the result is there, whole."""
        try:
            with np.load(self._folder / f"{key}.npz") as saved:
                values = saved["values"].tobytes()
                return _decoded(json.loads(saved["text"].tobytes()), values, self._taxa)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise KeyError(key) from error

    def put(self, key: str, result: Any) -> None:
        text, values = _serialised(result)
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._folder / f"{key}.{os.urandom(4).hex()}.part"
        with partial.open("wb") as stream:
            np.savez(stream, text=np.frombuffer(text, "B"), values=np.frombuffer(values, "B"))
        partial.replace(self._folder / f"{key}.npz")

    def keep_only(self, keys: Collection[str]) -> None:
        """Remove the store's other files. Nothing else that lies in the folder is touched."""
        for pattern in ("[0-9a-f]" * 32 + ending for ending in (".npz", ".*.part")):
            for path in self._folder.glob(pattern):
                if path.suffix == ".part" or path.stem not in keys:
                    path.unlink(missing_ok=True)


def digest(value: Any) -> str:
    text, values = _serialised(value)
    return hashlib.sha256(text + hashlib.sha256(values).digest()).hexdigest()[:32]


def _serialised(value: Any) -> tuple[bytes, bytearray]:
    """JSON, and the bytes of the arrays in it. Nothing is rounded."""
    values = bytearray()
    return json.dumps(_encoded(value, values)).encode(), values


def _encoded(value: Any, values: bytearray) -> Any:
    if isinstance(value, np.ndarray):
        start = len(values)
        values += value.tobytes()
        return {"array": [value.dtype.str, value.shape, start]}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Tree | Model):
        return {type(value).__name__: value.to_json()}
    if (name := type(value).__name__) in _RECORDS:
        own = [getattr(value, f.name) for f in fields(value)] if is_dataclass(value) else value
        return {name: [_encoded(item, values) for item in own]}
    if isinstance(value, frozenset):
        return {"set": sorted(value)}
    if isinstance(value, dict):
        return {"dict": [_encoded(item, values) for item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_encoded(item, values) for item in value]}
    return [_encoded(item, values) for item in value] if isinstance(value, list) else value


def _decoded(saved: Any, values: bytes, taxa: Taxa) -> Any:
    if isinstance(saved, list):
        return [_decoded(item, values, taxa) for item in saved]
    if not isinstance(saved, dict):
        return saved
    ((kind, own),) = saved.items()
    if kind == "array":
        dtype, shape, start = own
        return np.frombuffer(values, dtype, int(np.prod(shape)), start).reshape(shape).copy()
    if kind in ("Tree", "Model"):
        return Tree.from_json(own, taxa) if kind == "Tree" else Model.from_json(own)
    items = _decoded(own, values, taxa)
    containers: dict[str, type] = {"set": frozenset, "dict": dict, "tuple": tuple}
    return containers[kind](items) if kind in containers else _RECORDS[kind](*items)
