"""The results of finished tasks, each in a file that is named by a digest of what it depends on."""

import hashlib
import json
import math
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
                decoder = _Decoder(saved["values"].tobytes(), self._taxa)
                return decoder.decoded(json.loads(saved["text"].tobytes()))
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
    encoder = _Encoder()
    return json.dumps(encoder.encoded(value)).encode(), encoder.values


class _Encoder:
    """A task's thousands of trees are much alike, so each is given as changes to the one before."""

    def __init__(self) -> None:
        self.values = bytearray()
        self._last: Tree | None = None

    def encoded(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            start = len(self.values)
            self.values += value.tobytes()
            return {"array": [value.dtype.str, value.shape, start]}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Tree):
            return self._tree(value)
        if isinstance(value, Model):
            return {"Model": value.to_json()}
        if (name := type(value).__name__) in _RECORDS:
            own = [getattr(value, f.name) for f in fields(value)] if is_dataclass(value) else value
            return {name: [*map(self.encoded, own)]}
        if isinstance(value, frozenset):
            return {"set": sorted(value)}
        if isinstance(value, dict):
            return {"dict": [*map(self.encoded, value.items())]}
        if isinstance(value, tuple):
            return {"tuple": [*map(self.encoded, value)]}
        return [*map(self.encoded, value)] if isinstance(value, list) else value

    def _tree(self, tree: Tree) -> dict[str, Any]:
        last, self._last = self._last, tree
        if last is not None:
            before, now = set(last.clades), set(tree.clades)
            if len(before ^ now) == len(last.splits ^ tree.splits):  # so both have one root
                return {"changes": [sorted(before - now), sorted(now - before)]}
        return {"Tree": tree.to_json()}


class _Decoder:
    def __init__(self, values: bytes, taxa: Taxa) -> None:
        self._values, self._taxa = values, taxa

    _last: Tree

    def decoded(self, saved: Any) -> Any:
        if isinstance(saved, list):
            return [*map(self.decoded, saved)]
        if not isinstance(saved, dict):
            return saved
        ((kind, own),) = saved.items()
        match kind:
            case "array":
                dtype, shape, start = own
                flat = np.frombuffer(self._values, dtype, math.prod(shape), start)
                return flat.reshape(shape).copy()
            case "Model":
                return Model.from_json(own)
            case "Tree":
                self._last = Tree.from_json(own, self._taxa)
                return self._last
            case "changes":
                self._last = self._last.with_clades_replaced(*own)
                return self._last
        containers: dict[str, type] = {"set": frozenset, "dict": dict, "tuple": tuple}
        items = self.decoded(own)
        return containers[kind](items) if kind in containers else _RECORDS[kind](*items)
