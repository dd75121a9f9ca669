"""The symmetry stage: the tests of every subset of an alignment, as tables."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.layout import Loci
from phylowf.alignment.recoding import with_groups_as_states
from phylowf.alignment.subsets import Subsets
from phylowf.arrays import Integers
from phylowf.progress import reported
from phylowf.symmetry.subsets import PairTests, verdicts

MOST_LISTED_PAIRS = 1_000_000  # in one subset; beyond this, only the pairs that differ most


class SymmetryTables(NamedTuple):
    pairs: pd.DataFrame
    subsets: pd.DataFrame
    taxa: pd.DataFrame


def symmetry_tables(
    alignment: Alignment, subsets: Subsets, all_pairs: bool = False
) -> SymmetryTables:
    """Test every subset. The pairs of loci are listed only with `all_pairs`."""
    summaries: dict[str, dict[str, Any]] = {}
    pairs, taxa, is_mixed = {}, {}, alignment.is_protein is not None
    alignment = alignment if is_mixed else with_groups_as_states(alignment)

    def test(named_sites: dict[str, Integers], list_pairs: bool) -> None:
        for name in reported(list(named_sites), "subsets"):
            subset = alignment.at(named_sites[name])
            tests = PairTests.of(with_groups_as_states(subset) if is_mixed else subset)
            summaries[name], taxa[name] = tests.summary(), tests.taxa()
            if list_pairs:
                pairs[name] = tests.pairs(MOST_LISTED_PAIRS)

    families = subsets.loci, subsets.locus_positions
    test(subsets.main, list_pairs=True)
    test(subsets.loci | subsets.locus_positions, all_pairs)
    test(subsets.by_verdict(verdict_of(verdicts(summaries, *families))), list_pairs=True)
    table = verdicts(summaries, *families)
    kinds = [[name in family for name in summaries] for family in families]
    table.insert(1, "kind", np.select(kinds, ["locus", "locus_position"], "main"))
    return SymmetryTables(_stacked(pairs), table, _stacked(taxa))


def subset_tables(name: str, alignment: Alignment) -> SymmetryTables:
    """The tests of a whole alignment, as those of a subset with this name."""
    tables = symmetry_tables(alignment, Subsets(alignment.site_count, {}))
    return SymmetryTables(*(table.assign(subset=name) for table in tables))


def verdict_of(table: pd.DataFrame) -> dict[str, str]:
    return dict(zip(table["subset"], table["verdict"], strict=True))


def passing_loci(subsets: Subsets, table: pd.DataFrame) -> Loci:
    """The loci of `passing` by their columns in it, disjoint and named as other programs need.

    One that has both DNA and protein becomes two.
    """
    verdict = verdict_of(table)
    sites, loci = subsets.sites("passing", verdict), {}
    column_of = np.full(subsets.site_count, -1)
    column_of[sites] = np.arange(len(sites))
    is_protein = subsets.is_protein[subsets.columns.kept]
    pieces = ((n, at[is_protein[at] == kind]) for n, at in subsets.loci.items() for kind in (0, 1))
    for name, at in pieces:
        if verdict[name] == "pass" and len(columns := column_of[at][column_of[at] >= 0]):
            plain = "".join(c if c.isascii() and (c.isalnum() or c in "_.") else "_" for c in name)
            while plain in loci:
                plain += "_"
            loci[plain], column_of[at] = columns, -1
    return loci


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["subset"]).reset_index(level=0).reset_index(drop=True)
