"""Random numbers tied to what they are for, so that batching never changes a result."""

import hashlib
import json

import numpy as np


def generator(seed: int, *identity: str | int) -> np.random.Generator:
    """The random stream of one item of work, such as `generator(1, "replicate", 17)`."""
    digest = hashlib.sha256(json.dumps([seed, *identity]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
