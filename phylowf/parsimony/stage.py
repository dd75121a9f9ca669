"""The parsimony stage: the classical trees, and the candidates under probability parsimony."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phylowf.arrays import Floats
from phylowf.parsimony.ancestors import state_table
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.fitch_search import bootstrap_tree, shortest_trees
from phylowf.parsimony.probability import ProbabilityParsimony, Scored
from phylowf.parsimony.probability_search import probability_search
from phylowf.parsimony.sankoff import Sankoff, sankoff_search
from phylowf.progress import reported
from phylowf.tree.compare import support
from phylowf.tree.moves import nni_neighbours, resolved
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

_MOST_TAXA_WITH_NEIGHBOURS_LISTED = 60


class Classical(NamedTuple):
    """
    Attributes:
        trees: The equally short Fitch trees; `support` belongs to the first.
        sankoff: The best tree under the user's costs, if there are any.
    """

    trees: list[Tree]
    consensus: Tree
    support: dict[int, float]
    sankoff: Tree | None
    summary: pd.DataFrame
    states: pd.DataFrame


def classical(
    characters: Characters,
    seed: int,
    moves: str = "tbr",
    replicates: int = 0,
    costs: Floats | None = None,
    fixed: Tree | None = None,
) -> Classical:
    """Fitch and Sankoff parsimony."""
    fitch = Sankoff.unweighted(characters)
    if fixed:
        trees, consensus, note = [fixed], fixed, "the fixed tree"
    else:
        _, trees, consensus, is_proven, is_complete = shortest_trees(characters, seed, moves)
        note = "proven by branch and bound" if is_proven else "the shortest that the search found"
        note += "" if is_complete else "; more trees tie than are listed"
    numbers = range(0 if fixed else replicates)
    drawn = [bootstrap_tree(characters, seed, n) for n in reported(numbers, "Fitch replicates")]
    found = {"fitch": (fitch, trees[0], len(trees), note)}
    if costs is not None:
        sankoff = Sankoff(characters, costs)
        weighted = fixed or sankoff_search(sankoff, trees[:1], seed, moves).tree
        found["sankoff"] = (sankoff, weighted, 1, "")

    rows = [
        (name, topology(t), score.length(t), *rest) for name, (score, t, *rest) in found.items()
    ]
    states = {name: state_table(score, tree) for name, (score, tree, *_) in found.items()}
    return Classical(
        trees,
        consensus,
        support(trees[0], drawn) if drawn else {},
        found["sankoff"][1] if costs is not None else None,
        pd.DataFrame(rows, columns=["method", "tree", "length", "equally_short", "note"]),
        pd.concat(states, names=["method"]).reset_index(level=0),
    )


def rank_candidates(
    parsimony: ProbabilityParsimony,
    fitch: Sankoff,
    candidates: Mapping[str, Sequence[Tree]],
    fixed: Tree | None = None,
) -> tuple[Scored, pd.DataFrame]:
    """Score the trees of each origin, search on from the shortest, and score its neighbours too.

    Returns:
        The best tree, or the fixed one, and the table of all trees, shortest first.
    """
    origins: dict[Tree, list[str]] = {}
    lengths: dict[Tree, tuple[float, float]] = {}

    def note(origin: str, scored: Scored) -> Scored:
        if origin not in origins.setdefault(scored.tree, []):
            origins[scored.tree].append(origin)
        lengths.setdefault(scored.tree, (scored.length, scored.bound))
        return scored

    best = note("fixed", parsimony.jc(fixed)) if fixed else None
    for origin, trees in candidates.items():
        for tree in reported(trees, f"{origin} trees"):
            if tree in origins:
                origins[tree] += [origin] * (origin not in origins[tree])
                continue
            scored = note(origin, parsimony.jc(tree.with_lengths(None).beside(0)))
            if not fixed and (best is None or scored.length < best.length):
                best = scored
    assert best is not None
    if not fixed:
        start = best if best.tree.is_resolved else parsimony.jc(resolved(best.tree))
        best = note("search", probability_search(parsimony, [start]))
        is_small = len(best.tree.taxa) <= _MOST_TAXA_WITH_NEIGHBOURS_LISTED
        for _, tree in nni_neighbours(best.tree) if is_small else ():
            note("nni", parsimony.jc_if_shorter(tree, best, np.inf) or parsimony.jc(tree))

    # Within the solver's error, the searched tree leads its ties.
    order = sorted(lengths, key=lambda t: (round(lengths[t][0], 4), t != best.tree, topology(t)))
    table = pd.DataFrame(
        [
            (",".join(origins[t]), topology(t), fitch.length(t), parsimony.stat(t), *lengths[t])
            for t in order
        ],
        columns=["origin", "tree", "fitch", "length_stat", "length_jc", "lower_bound_jc"],
    )
    infinite = np.isinf(table["length_jc"])
    table.loc[infinite, ["length_jc", "lower_bound_jc"]] = np.nan
    table["note"] = np.where(infinite, "no JC length: at some site a node joins every state", "")
    return best, table
