"""One locus's trees, under the usual model and under the same with drift if that fits better."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import PROTEIN
from phylowf.errors import listing
from phylowf.files.names import portable_names
from phylowf.likelihood.data import Data
from phylowf.likelihood.edges import measured_tree
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.inference.pool import Pool
from phylowf.likelihood.inference.scores import Scores
from phylowf.likelihood.inference.support import support_of
from phylowf.likelihood.models import Model
from phylowf.likelihood.tasks.plan import Planner
from phylowf.likelihood.tasks.run import Runner
from phylowf.tree.constraints import reordered_split
from phylowf.tree.newick import newick
from phylowf.tree.tree import Tree

_FEWEST_TAXA = 4


class GeneTrees(NamedTuple):
    """
    Attributes:
        taxa: How many have data.
        log_likelihood: Under the usual model.
        usual, recommended: Newick with lengths and support, under names that other programs keep.
    """

    locus: str
    taxa: int
    sites: int
    model: str | None = None
    log_likelihood: float | None = None
    note: str = ""
    usual: str = ""
    recommended: str = ""


def gene_trees(
    name: str,
    locus: Alignment,
    usual: Model,
    seed: int = 1,
    searches: int = 4,
    outgroup: Sequence[str] = (),
) -> GeneTrees:
    """Search for a locus's trees. One that can have none gets a note that says why."""
    alignment = locus.without_empty_rows()
    found = GeneTrees(name, len(alignment.taxa), locus.site_count)
    if found.taxa < _FEWEST_TAXA:
        return found._replace(note=f"no tree: fewer than {_FEWEST_TAXA} taxa have data")
    if not _is_informative(alignment):
        return found._replace(note="no tree: no site has two states in two taxa each")

    present = [taxon for taxon in outgroup if taxon in alignment.taxa]
    data = Data.of(alignment, outgroup=present).canonical
    usual = _for_locus(usual, name, data)
    planner = Planner(data, [usual, usual.richer(drift=True)], Hypotheses(), searches)
    models = Runner(data, seed).finish(planner.gene_trees())

    portable = dict(zip(locus.taxa, portable_names(locus.taxa), strict=True))
    texts = [_newick(planner.pool, model, data, seed, portable) for model in models]
    absent = sorted(set(locus.taxa) - set(alignment.taxa))
    return found._replace(
        model=models[-1].name,
        log_likelihood=planner.pool.best(usual).log_likelihood,
        note=f"no data for {listing(absent, 5)}" if absent else "",
        usual=texts[0],
        recommended=texts[-1],
    )


def _is_informative(alignment: Alignment) -> bool:
    states = alignment.alphabet.states.encode()
    shared = sum((alignment.symbols == state).sum(axis=0) >= 2 for state in states)
    return bool(np.any(np.greater_equal(shared, 2)))


def _for_locus(usual: Model, name: str, data: Data) -> Model:
    """Its own model if it has one; and GTR for the DNA of a dataset that has protein too."""
    model = replace(usual.for_stratum(name), by_stratum=())
    is_foreign = model.is_for_protein and data.states != PROTEIN.states
    return Model("GTR", model.rates) if is_foreign else model


def _newick(pool: Pool, model: Model, data: Data, seed: int, portable: Mapping[str, str]) -> str:
    tree = measured_tree(pool.best(model), data).in_name_order()
    shares = support_of(Scores.in_pool(pool, model, data), seed)
    shares = {reordered_split(split, data.taxa, tree.taxa): x for split, x in shares.items()}
    labels = {edge: f"{100 * shares[tree.split(edge)]:.0f}" for edge in tree.inner_nodes[:-1]}
    names = tuple(portable[taxon] for taxon in tree.taxa)
    return newick(Tree(names, tree.clades, tree.lengths), labels)
