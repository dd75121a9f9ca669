"""The table of the trees that were fitted."""

from collections.abc import Mapping, Sequence
from functools import cache

import pandas as pd

from phylowf.likelihood import policy
from phylowf.likelihood.explore import Ranked
from phylowf.likelihood.fit import Fit
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

Labels = Mapping[tuple[str, Tree], str]  # by the model's name and the tree

_COLUMNS = [
    "model", "tree", "log_likelihood", "delta", "fit", "starts", "converged", "spread", "penalty",
    "label",
]  # fmt: skip


def topology_table(
    groups: Sequence[Sequence[Fit]], explored: Sequence[Ranked], labels: Labels
) -> pd.DataFrame:
    """Each group is one model's fits, best first. The trees that were only explored join them."""
    tables = []
    for fits in groups:
        rows = {fit.tree: Ranked.of(fit) for fit in fits}
        for row in explored:
            if row.model == fits[0].model.name:
                known = rows.setdefault(row.tree, row)
                if not known.is_full and row.score > known.score and row.tree != fits[0].tree:
                    rows[row.tree] = row
        best, *others = rows.values()
        table = pd.DataFrame([best, *sorted(others, key=lambda row: -round(row.score, 5))])
        table["delta"] = (best.score - table["score"]).clip(lower=0)
        is_leading = table.index < policy.MOST_LISTED_TIPS // len(best.tree.taxa)
        table = table[is_leading | table["is_full"]]
        tables.append(table.assign(label=[labels.get((best.model, t), "") for t in table["tree"]]))
    table = pd.concat(tables, ignore_index=True)
    table["log_likelihood"] = table["score"] + table["penalty"]
    table["tree"] = table["tree"].map(cache(topology))
    table["fit"] = table["is_full"].map({True: "full", False: "screen"})
    return table[_COLUMNS]
