"""The files of the stage `gene_trees`."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.patterns import Patterns
from phylowf.files.names import portable_names
from phylowf.gene_trees.concordance import GeneTreeSet, site_concordance
from phylowf.gene_trees.loci import GeneTrees
from phylowf.seeds import generator
from phylowf.tree.constraints import split_of
from phylowf.tree.groups import group_names
from phylowf.tree.newick import parse_tree
from phylowf.tree.tree import Taxa, Tree

ROLES = ("usual", "recommended")
_COLUMNS = [
    "name", "taxa", "status", "number", "concordant", "decisive", "concordant_usual",
    "decisive_usual", "first_other", "second_other", "p_equal", "first_other_usual",
    "second_other_usual", "site_concordance",
]  # fmt: skip


def tree_file(loci: Iterable[GeneTrees], role: str) -> str:
    return "".join(f"{getattr(locus, role)}\n" for locus in loci if locus.model)


def locus_table(loci: Sequence[GeneTrees]) -> pd.DataFrame:
    """`line` is where a locus's tree stands in both files."""
    table = pd.DataFrame(loci, columns=GeneTrees._fields).drop(columns=list(ROLES))
    has_tree = table["model"].notna()
    table.insert(5, "line", has_tree.cumsum().where(has_tree))
    return table


def loci_in_batches(batches: Iterable[Sequence[Any]]) -> list[GeneTrees]:
    """From the saved pairs of each locus's number and its trees."""
    return [GeneTrees(*row) for _, row in sorted(pair for batch in batches for pair in batch)]


def parsed_trees(loci: Iterable[GeneTrees], role: str, taxa: Taxa) -> list[Tree]:
    """Under the names of the whole dataset's taxa."""
    own = dict(zip(portable_names(taxa), taxa, strict=True))
    parsed = (parse_tree(text) for text in tree_file(loci, role).splitlines())
    return [Tree(tuple(own[name] for name in gene.taxa), gene.clades) for gene in parsed]


def concordance_table(
    clades: pd.DataFrame, alignment: Alignment, loci: Sequence[GeneTrees], taxa: Taxa, seed: int
) -> pd.DataFrame:
    """For each tested row of `clades.tsv`, around the clade's edge in that row's `tree`.

    Args:
        alignment: The subset's, with the taxa that have data.
        taxa: The whole dataset's.
    """
    genes = {role: GeneTreeSet(parsed_trees(loci, role, taxa), alignment.taxa) for role in ROLES}
    patterns, tested, rows = Patterns.of(alignment.masks()), clades.dropna(subset="tree"), []
    trees = {text: parse_tree(text, alignment.taxa) for text in {*tested["tree"]}}
    for row in tested.itertuples():
        tree, split = trees[row.tree], split_of(group_names(row.taxa), alignment.taxa)
        assert split is not None
        own, usual = (genes[role].concordance(tree, split) for role in ROLES[::-1])
        by_site = site_concordance(tree, split, patterns, generator(seed, "quartets", row.taxa))
        counts = *own[:2], *usual[:2], *own[2:], own.p_equal, *usual[2:], by_site
        rows.append((row.name, row.taxa, row.status, row.number, *counts))
    return pd.DataFrame(rows, columns=_COLUMNS)
