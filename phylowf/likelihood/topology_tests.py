"""Test the contenders against each other."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from phylowf import LEVEL
from phylowf.likelihood.contenders import Contenders
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.models import Model
from phylowf.likelihood.resampling import topology_tests
from phylowf.seeds import generator
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.newick import topology

_OTHER_ROOTS = 3
_TREES_PER_ROOT = 4
_MOST_EXPORTED_VALUES = 5_000_000


class Tested(NamedTuple):
    """
    Attributes:
        support: For each inner edge of the best tree, how often it beats both its interchanges.
        consel: The site log-likelihoods of the table's leading trees, for `makermt --puzzle`.
    """

    table: pd.DataFrame
    support: dict[int, float]
    consel: str


def tested(contenders: Contenders, model: Model, seed: int) -> Tested:
    data, fits, best = contenders.data, contenders.ranking(model), contenders.best(model).tree
    place = {fit.tree: number for number, fit in enumerate(fits)}
    neighbours = [place.get(tree) for _, tree in nni_neighbours(best)] if best.is_resolved else []
    groups = {
        edge: (place[best], first, second)
        for edge, first, second in zip(
            best.inner_nodes, neighbours[::2], neighbours[1::2], strict=False
        )
        if first is not None and second is not None
    }
    by_pattern = np.array([fit.pattern_log_likelihoods(data) for fit in fits])
    random = generator(seed, "topology tests", model.name)
    table, support = topology_tests(by_pattern, data.weights, random, list(groups.values()))
    table.insert(0, "model", model.name)
    table.insert(1, "tree", [topology(fit.tree) for fit in fits])

    exported = by_pattern[: max(_MOST_EXPORTED_VALUES // data.site_count, 2)]
    lines = [f"{len(exported)} {data.site_count}"]
    for number, values in enumerate(exported, 1):
        lines.append(f"tr{number}\t" + " ".join(f"{v:.10g}" for v in data.by_site(values).tolist()))
    return Tested(table, dict(zip(groups, support, strict=True)), "\n".join(lines) + "\n")


def root_table(contenders: Contenders, general: pd.DataFrame | None, seed: int) -> pd.DataFrame:
    """The general model's AU test of the reversible model's tree, under each root that was tried.

    Other roots are tried only if the first rejects that tree and the model depends on its root.
    """
    data, rival, rows = contenders.data, contenders.best(contenders.models[0]).tree, []
    if general is not None:
        own = general[general["tree"] == topology(rival)].iloc[0]
        rows.append((data.taxa[data.anchor], own["delta"], own["p_au"]))
        model = contenders.models[-1]
        leaders = [fit.tree for fit in contenders.ranking(model)[:_TREES_PER_ROOT]]
        in_doubt = model.root_matters and own["p_au"] < LEVEL
        for anchor in _other_anchors(data, contenders.best(model)) if in_doubt else ():
            rerooted = Contenders(data.anchored_at(anchor), contenders.models, seed)
            fits = [rerooted.fit(model, tree) for tree in dict.fromkeys([rival, *leaders])]
            by_pattern = np.array([fit.pattern_log_likelihoods(rerooted.data) for fit in fits])
            tests = topology_tests(by_pattern, data.weights, generator(seed, "root", anchor)).table
            rows.append((data.taxa[anchor], tests["delta"][0], tests["p_au"][0]))
    return pd.DataFrame(rows, columns=["taxon", "delta", "p_au"])


def _other_anchors(data: Data, best: Fit) -> list[int]:
    """The next most divergent taxa that attach at other nodes."""
    by_node: dict[int, int] = {}
    for taxon in data.anchors:
        by_node.setdefault(int(best.tree.parents[taxon]), taxon)
    return list(by_node.values())[1 : 1 + _OTHER_ROOTS]
