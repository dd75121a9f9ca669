"""Alignments like the observed one, drawn from a fitted model."""

from dataclasses import replace

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, Alphabet
from phylowf.arrays import Integers
from phylowf.likelihood.data import Data
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.engine.simulate import simulate_states
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree

_MOST_DRAWS = 1000  # of sites that must vary


def as_alignment(tree: Tree, states: Integers, alphabet: Alphabet = DNA) -> Alignment:
    symbols = np.frombuffer(alphabet.states.encode(), np.uint8)[states]
    return Alignment(tree.taxa, symbols, alphabet)


def replicate_of(
    data: Data, tree: Tree, processes: list[Process], random: np.random.Generator
) -> Data:
    """Data like these, drawn from each part's process."""
    pairs = zip(data.parts, processes, strict=True)
    parts = (part.with_masks(drawn_masks(part, tree, process, random)) for part, process in pairs)
    return replace(data, parts=tuple(parts))


def drawn_masks(part: Part, tree: Tree, process: Process, random: np.random.Generator) -> Integers:
    """Taxa by sites. Cells that are ambiguous in the part become unknown."""
    observed = part.patterns.masks
    is_known = (np.bitwise_count(observed) == 1)[:, part.patterns.of_site]
    states = np.empty(is_known.shape, observed.dtype)
    for stratum, own in enumerate(process.by_stratum()):
        waiting = np.flatnonzero(part.site_strata == stratum)
        for _ in range(_MOST_DRAWS if part.is_variable_only else 1):
            drawn = simulate_states(tree, own.roots, own.matrices, len(waiting), random)
            states[:, waiting] = drawn
            waiting = waiting[(drawn == drawn[0]).all(axis=0)]
            if not len(waiting):
                break
    one, unknown = observed.dtype.type(1), observed.dtype.type((1 << len(part.states)) - 1)
    return np.where(is_known, one << states, unknown)
