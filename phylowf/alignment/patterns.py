"""Distinct columns, each of which is computed once."""

from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats, Integers


class Patterns(NamedTuple):
    """
    Attributes:
        masks: The states that each taxon allows, taxa by patterns.
        weights: The number of sites with each pattern.
        of_site: The pattern of each site.
    """

    masks: Integers
    weights: Floats
    of_site: Integers

    @classmethod
    def of(cls, masks: Integers) -> "Patterns":
        """Find the distinct columns of a taxa by sites array."""
        columns = np.ascontiguousarray(masks.T)
        # Whole columns sort much faster as strings of bytes than with `axis=`.
        as_bytes = columns.view(f"V{columns.shape[1] * columns.itemsize}").ravel()
        _, first, of_site, counts = np.unique(as_bytes, True, True, True)
        return cls(np.ascontiguousarray(columns[first].T), counts.astype(float), of_site)


def packed(bits: np.ndarray) -> Integers:
    """Pack the last axis of an array of truth values into 64-bit words."""
    octets = np.packbits(bits, axis=-1, bitorder="little")
    words = np.zeros((*bits.shape[:-1], -(-octets.shape[-1] // 8) * 8), np.uint8)
    words[..., : octets.shape[-1]] = octets
    return words.view(np.uint64)
