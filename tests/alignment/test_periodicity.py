"""Codon positions that are found unasked."""

from dataclasses import replace

import numpy as np
import pytest

from phylowf.alignment.periodicity import found_positions, frame_runs
from phylowf.alignment.subsets import Subsets
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.division import divide
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.models import GTR_G, model_named
from phylowf.studies.sequences import evolve, random_tree
from tests.examples import shipped


def coding(tree, codons, random):
    rates = (0.6, 0.25, 3.0)
    own = [evolve(tree.with_lengths(tree.lengths * rate), codons, random) for rate in rates]
    return np.stack([position.symbols for position in own], axis=2).reshape(len(tree.taxa), -1)


def test_each_genes_frame_is_found_beside_dna_that_does_not_code(random):
    tree = random_tree(10, random, 0.06)
    between = evolve(tree, 700, random)
    pieces = [coding(tree, 300, random), between.symbols, coding(tree, 300, random)[:, 1:]]
    expected = np.concatenate([[1, 2, 3] * 300, [0] * 700, [2, 3] + [1, 2, 3] * 299])
    found = found_positions(replace(between, symbols=np.hstack(pieces)))
    assert (found == expected).mean() > 0.95
    ends = [run[:2] for run in frame_runs(found)]
    assert np.array(ends) == pytest.approx(np.array([[0, 899], [1600, 2498]]), abs=60)


@pytest.mark.parametrize("sites", [100, 1000, 30_000])
def test_dna_that_does_not_code_gets_no_frame(random, sites):
    for _ in range(5):
        assert not found_positions(evolve(random_tree(8, random), sites, random, shape=0.5)).any()


def test_irbps_frame_is_found():
    alignment = shipped("irbp")
    given = Subsets(alignment.site_count, {}, 2).positions
    assert (found_positions(alignment) == given).mean() > 0.95


def test_only_the_richer_models_use_the_positions_and_only_if_none_were_given():
    alignment = shipped("irbp")
    sites, plain = np.arange(alignment.site_count), Subsets(alignment.site_count, {})
    assert not divide(alignment, plain, sites, "none").framed
    assert not divide(alignment, replace(plain, codon_start=2), sites, "auto").framed
    framed = divide(alignment, plain, sites, "auto").framed
    data = Data.of(alignment, framed=framed)
    usual, *others = candidates(alignment, data, general=False)
    assert (usual, {model.has_codons for model in others}) == (GTR_G, {True})
    assert [model_named(model.name) for model in others] == others

    tree = random_tree(len(data.taxa), np.random.default_rng(1))
    tree = replace(tree, taxa=data.taxa)
    fit, by_hand = fit_tree(others[0], data, tree), Data.of(alignment, strata=framed)
    assert fit_tree(GTR_G, data, tree).score == pytest.approx(
        fit_tree(GTR_G, Data.of(alignment), tree).score, abs=0.01
    )
    assert fit.log_likelihood == pytest.approx(fit_tree(GTR_G, by_hand, tree).score, abs=0.1)
    assert fit.pattern_log_likelihoods(data) @ data.weights == pytest.approx(fit.log_likelihood)
