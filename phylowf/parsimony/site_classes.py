"""Sites that have the same probability length on every tree, gathered into classes.

Relabelling the states changes no length; nor does dropping a state that no leaf allows, or merging
states that every leaf treats alike.
"""

from typing import NamedTuple

import numpy as np

from phylowf.alignment.patterns import Patterns
from phylowf.arrays import Floats, Integers
from phylowf.parsimony.characters import Characters


class SiteClasses(NamedTuple):
    """
    Attributes:
        vectors: Classes by taxa by merged states. A taxon that is left out has only zeros.
        states: The number of merged states in each class; 0 if its length is always zero.
        of_pattern: Each pattern's class.
        merged_state: For each pattern and state, the class's state that holds it, or -1.
    """

    vectors: Floats
    states: Integers
    weights: Floats
    of_pattern: Integers
    merged_state: Integers

    @classmethod
    def of(cls, characters: Characters, unknown: str = "ignore") -> "SiteClasses":
        """`unknown` is `ignore`, to leave a taxon out where its state is unknown, or `uniform`."""
        patterns, size = characters.patterns, len(characters.states)
        masks = patterns.masks.T.astype(np.int64)
        if unknown == "ignore":
            masks[masks == characters.any_state] = 0

        # Sort each pattern's states by which taxa allow them, with unused states last.
        allows = np.stack([np.packbits(~masks >> state & 1, axis=1) for state in range(size)], 1)
        profiles = np.ascontiguousarray(allows).view(f"V{allows.shape[2]}")[..., 0]
        order = profiles.argsort(axis=1, kind="stable")
        in_order = np.take_along_axis(profiles, order, axis=1)
        ranks = np.cumsum(np.insert(in_order[:, 1:] != in_order[:, :-1], 0, False, axis=1), axis=1)
        merged_state = np.empty_like(ranks)
        np.put_along_axis(merged_state, order, ranks, axis=1)
        merged_state[np.bitwise_or.reduce(masks, axis=1)[:, None] >> np.arange(size) & 1 == 0] = -1

        relabelled = sum((masks >> order[:, [rank]] & 1) << rank for rank in range(size))
        distinct = Patterns.of(np.transpose(relabelled))
        examples = np.unique(distinct.of_site, return_index=True)[1]
        vectors = _merged_vectors(masks[examples], merged_state[examples])
        states = merged_state[examples].max(axis=1) + 1
        states[(states < 2) | ((masks[examples] > 0).sum(axis=1) < 3)] = 0
        weights = np.bincount(distinct.of_site, patterns.weights).astype(float)
        return cls(vectors, states, weights, distinct.of_site, merged_state)


def _merged_vectors(masks: Integers, merged_state: Integers) -> Floats:
    vectors = np.zeros((*masks.shape, max(merged_state.max() + 1, 1)))
    share = 1 / np.maximum(np.bitwise_count(masks), 1)
    for state, merged in enumerate(merged_state.T):
        vectors[np.arange(len(masks)), :, merged] += (masks >> state & 1) * share
    return vectors
