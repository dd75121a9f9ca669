"""Stretches of one taxon, or of a clade, that do not belong in their columns.

Each site gives each branch a score: how much likelier the column is if the taxa on its two sides
are unrelated there than on the fitted tree. A long branch says little either way, so a fast taxon
or an outgroup is no outlier for being so. Under the fit, the chance that some run of sites sums to
s is about exp(-s) for each place where it could start (Karlin and Altschul 1990).
"""

import math
from collections.abc import Iterator
from functools import reduce
from operator import mul
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.fit import Fit
from phylowf.tree.tree import Tree

_VALUES_AT_ONCE = 4_000_000


class Stretch(NamedTuple):
    """Attributes: taxa: As bits. start, end: Sites, counted from 0; the end is not included."""

    taxa: int
    start: int
    end: int
    score: float

    @property
    def columns(self) -> Integers:
        return np.arange(self.start, self.end)

    def overlap(self, start: int, end: int) -> int:
        return max(min(self.end, end) - max(self.start, start), 0)


def outlying_stretches(fit: Fit, data: Data) -> list[Stretch]:
    """Best first. Of the two sides of a branch, the one with fewer taxa there is named."""
    if not data.is_in_order:
        return []
    tree, by_stratum = fit.tree, []
    for part, process in zip(data.parts, fit.processes(data), strict=True):
        masks = np.split(part.patterns.masks, part.starts[1:-1], axis=1)
        for patterns, its in zip(masks, process.by_stratum(), strict=True):
            step = max(_VALUES_AT_ONCE // (len(tree.clades) * its.roots.size), 64)
            runs = (patterns[:, n : n + step] for n in range(0, patterns.shape[1], step))
            by_stratum += [unrelatedness(tree, its, run).astype(np.float16) for run in runs]
    scores, found = np.hstack(by_stratum), []
    least = math.log(data.site_count * tree.root) + policy.STRETCH_MARGIN
    for edge in tree.edges:
        by_site = data.by_site(scores[edge]).astype(float).clip(max=policy.MOST_FROM_ONE_SITE)
        for start, end, score in high_runs(by_site, least):
            present = data.taxa_with_data(np.arange(start, end))
            sides = tree.clades[edge] & present, ~tree.clades[edge] & present
            found.append(Stretch(min(sides, key=int.bit_count), start, end, score))
    kept: list[Stretch] = []
    for own in sorted(found, key=lambda stretch: -stretch.score):
        # A bad stretch also shows, more faintly, on the branches near its own.
        half = (own.end - own.start) / 2
        if not any(own.taxa & o.taxa and own.overlap(o.start, o.end) > half for o in kept):
            kept.append(own)
    return kept


def unrelatedness(tree: Tree, process: Process, masks: Integers) -> Floats:
    """log P(below) + log P(above) - log P(both) for each branch, as branches by patterns."""
    states = np.arange(process.roots.shape[1], dtype=masks.dtype)
    matrices, taxa = process.matrices.astype(np.float32), len(masks)
    below = [(row >> states[:, None] & 1).astype(np.float32)[None] for row in masks]
    messages = [matrices[edge] @ below[edge] for edge in range(taxa)]
    for node in tree.inner_nodes[:-1]:
        below.append(_rescaled(reduce(mul, (messages[child] for child in tree.children[node]))))
        messages.append(matrices[node] @ below[node])
    marginals, scores = process.marginals(tree), np.empty((tree.root, masks.shape[1]))
    above = {tree.root: process.roots.astype(np.float32)[..., None]}
    for edge in reversed(tree.edges):
        parent = int(tree.parents[edge])
        beside = reduce(mul, (messages[child] for child in tree.children[parent] if child != edge))
        above[edge] = _rescaled(matrices[edge].swapaxes(1, 2) @ (above[parent] * beside))
        apart = (marginals[edge][..., None] * below[edge]).sum(axis=(0, 1))
        scores[edge] = np.log(apart / ((above[edge] * below[edge]).sum(axis=(0, 1)) + 1e-30))
    return scores


def _rescaled(partials: Floats) -> Floats:
    """To sum to one for each pattern. The floor keeps clear of subnormal numbers."""
    return partials / (partials.sum(axis=(0, 1)) + np.float32(1e-35)) + np.float32(1e-15)


def high_runs(scores: Floats, least: float) -> Iterator[tuple[int, int, float]]:
    """The start, end and sum of the run with the highest sum, and likewise on either side of it."""
    waiting = [(0, len(scores))]
    while waiting:
        first, last = waiting.pop()
        sums = np.append(0.0, np.cumsum(scores[first:last].round(3)))
        rises = sums - np.minimum.accumulate(sums)
        if rises[end := int(rises.argmax())] >= least:
            start = end - int(sums[: end + 1][::-1].argmin())
            yield first + start, first + end, float(rises[end])
            waiting += [(first, first + start), (first + end, last)]
