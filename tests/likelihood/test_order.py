"""The taxa's names, and so their order, change no digit of the stage."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from phylowf.alignment.alignment import Alignment
from phylowf.errors import UserError
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.models import GTR_G, model_named
from phylowf.likelihood.optimise.maximise import QUICK
from phylowf.likelihood.stage import infer
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.groups import group_names
from phylowf.tree.newick import newick, topology
from tests.examples import random_alignment


def renamed(alignment, random):
    """It with the taxa in another order, and each one's new name."""
    numbers = random.permutation(len(alignment.taxa))
    new = {name: f"x{number:02}" for name, number in zip(alignment.taxa, numbers, strict=True)}
    return Alignment.from_records((new[name], text) for name, text in alignment.records()), new


def test_the_canonical_order_follows_the_sequences_even_where_their_distances_tie(random):
    for _ in range(200):
        alignment = random_alignment(random, 7, 12, "AAAAAAAACG")
        other = renamed(alignment.at(random.permutation(12)), random)[0]
        first, second = (Data.of(own).canonical for own in (alignment, other))
        assert np.array_equal(first.parts[0].patterns.masks, second.parts[0].patterns.masks)
        assert first.canonical is first


@pytest.mark.parametrize("name", ["GTR+G", "BH", "BH+G", "GTR+G+P+D", "GTR+G+H+D"])
def test_a_reordered_fit_gives_each_site_the_same_likelihood(random, name):
    data = Data.of(evolve(tree := random_tree(7, random), 300, random))
    assert data.canonical.taxa != data.taxa
    fit = fit_tree(model_named(name), data.canonical, tree, QUICK).bare()
    back = fit.reordered(data.canonical, data.taxa)
    assert back.tree == tree
    assert data.by_site(back.pattern_log_likelihoods(data)) == pytest.approx(
        data.canonical.by_site(fit.pattern_log_likelihoods(data.canonical)), abs=1e-9
    )


def test_a_reordered_tree_has_the_same_paths_and_spelling(random):
    tree, order = random_tree(9, random), random.permutation(9)
    other = tree.reordered(tuple(tree.taxa[taxon] for taxon in order))
    assert other.path_lengths() == pytest.approx(tree.path_lengths()[np.ix_(order, order)])
    assert topology(other) == topology(tree)
    assert newick(other.reordered(tree.taxa)) == newick(tree)


@pytest.mark.whole_stage
def test_other_names_change_no_number_and_the_results_keep_the_users_order(random):
    alignment = evolve(tree := random_tree(8, random, 0.05), 200, random)
    other, new = renamed(alignment, random)
    rival = random_tree(8, random)

    def concluded(sites, names):
        named = tuple(names[taxon] for taxon in alignment.taxa)
        own = [replace(t, taxa=named).reordered(sites.taxa) for t in (tree, rival)]
        support = {split: float(len(own[0].smaller_side(split))) for split in own[0].splits}
        asked = Hypotheses(own[1:], None, {"mine": named[:3]}, own[0], support)
        return infer(sites, Data.of(sites), [GTR_G, model_named("GTR+G+P+D")], 1, asked, 2)

    first, second = concluded(alignment, {t: t for t in alignment.taxa}), concluded(other, new)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(
            *(own.select_dtypes("number") for own in (table, second.tables[name])), check_exact=True
        )
    clades = first.tables["clades"].query("in_usual and name == ''")
    assert first.trees["reversible"] == first.fits["reversible"].tree == tree
    assert {*clades["taxa"].map(group_names).map(tuple)} == {
        tuple(tree.smaller_side(split)) for split in tree.splits
    }
    for row in clades.itertuples():
        side = tree.clade_of(names := group_names(row.taxa))
        share = first.supports["reversible"][tree.split(tree.edge_of(side))]
        assert (row.support_given, row.support_usual) == (len(names), round(100 * share, 1))


def test_a_tree_of_other_taxa_is_refused(random):
    alignment = evolve(random_tree(5, random), 100, random)
    with pytest.raises(UserError, match="t6"):
        infer(alignment, Data.of(alignment), [GTR_G], 1, Hypotheses([random_tree(6, random)]))
