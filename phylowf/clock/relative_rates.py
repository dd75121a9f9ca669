"""Tajima's (1993) relative-rate test: have two taxa changed equally since they parted?"""

from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import bdtr

from phylowf.alignment.patterns import Patterns
from phylowf.symmetry.corrections import holm
from phylowf.tree.rooting import distances_to_tips
from phylowf.tree.tree import Tree, members


def relative_rates(rooted: Tree, patterns: Patterns) -> pd.DataFrame:
    """Test each pair against the nearest taxon outside their clade, where there is one.

    A taxon's changes are the sites where the other two agree and it differs. Under a clock, and
    whatever the model, each is equally likely to fall to either of the pair.
    """
    masks, reach, outside = patterns.masks, distances_to_tips(rooted), ~rooted.membership()
    is_known, rows = np.bitwise_count(masks) == 1, []
    for node in rooted.inner_nodes[:-1]:
        third = int(np.where(outside[node], reach[node], np.inf).argmin())
        agrees = (masks == masks[third]) & is_known
        # Row a, column b: the sites at which a differs while b agrees with the third.
        changes = (is_known & ~agrees) * patterns.weights @ agrees.T
        for left, right in combinations(rooted.children[node], 2):
            for pair in product(members(rooted.clades[left]), members(rooted.clades[right])):
                a, b = sorted(pair)
                names = (rooted.taxa[taxon] for taxon in (a, b, third))
                rows.append((*names, int(changes[a, b]), int(changes[b, a])))
    columns = ["taxon1", "taxon2", "taxon3", "changes1", "changes2"]
    table = pd.DataFrame(sorted(rows), columns=columns)
    counts = table[columns[3:]].to_numpy(int)
    table["p"] = np.minimum(2 * bdtr(counts.min(axis=1), counts.sum(axis=1), 0.5), 1)
    return table.assign(p_holm=holm(table["p"].to_numpy()))
