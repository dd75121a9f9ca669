"""The AU test, against its definition, IQ-TREE and its own promise."""

import re

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import binom, norm

from phylowf.alignment.read import write_fasta
from phylowf.likelihood.inference.resampling import (
    _SCALES,
    TIE,
    _approximately_unbiased,
    topology_tests,
)
from phylowf.studies.sequences import evolve
from phylowf.tree.enumeration import all_topologies
from phylowf.tree.newick import newick, parse_tree
from tests.runs import run


def chances(distance, curvature):
    return norm.sf(distance * np.sqrt(_SCALES) + curvature / np.sqrt(_SCALES))


@pytest.mark.parametrize("truth", [(1.0, 0.3), (-1.5, 0.2), (2.6, 0.9), (-2.9, -0.4)])
def test_the_fit_is_the_maximum_of_the_binomial_likelihood(random, truth):
    wins = random.binomial(10_000, chances(*truth))
    best = minimize(
        lambda values: -binom.logpmf(wins, 10_000, chances(*values)).sum(),
        truth,
        method="Nelder-Mead",
        options={"xatol": 1e-7, "fatol": 1e-10},
    ).x
    found = _approximately_unbiased(np.column_stack([wins, 1e4 * chances(*truth)]), 10_000)
    expected = norm.sf([best[0] - best[1], truth[0] - truth[1]])
    assert found == pytest.approx(expected, abs=1e-5)


def test_any_few_wins_or_losses_give_a_probability(random):
    wins = random.poisson(random.uniform(0, 1.5, 3000), (10, 3000))
    rare, sure = (_approximately_unbiased(counts, 2000) for counts in (wins, 2000 - wins))
    assert ((rare >= 0) & (rare <= 1)).all()
    assert rare + sure == pytest.approx(1, abs=1e-6)
    assert (rare[(wins > 0).sum(axis=0) < 2] == 0).all()


def test_a_tie_is_as_wide_at_every_scale(random):
    """The tree is within `TIE` of the best at a known number of deviations."""
    noise = random.standard_normal(400)
    noise = (noise - noise.mean()) / noise.std() * TIE / 20
    values = np.array([0 * noise, noise - 2 * TIE / 400])
    table = topology_tests(values, np.ones(400), random)
    assert table["p_au"][1] == pytest.approx(norm.sf(1), abs=0.03)


def test_it_agrees_with_iqtree_on_the_same_site_likelihoods(installed, random, tmp_path):
    tree = parse_tree("((a:0.2,b:0.2):0.015,e:0.2,(c:0.2,d:0.2):0.015);")
    write_fasta(tmp_path / "d.fa", evolve(tree, 500, random))
    (tmp_path / "t.nwk").write_text("\n".join(map(newick, all_topologies(tree.taxa))))
    options = "-s d.fa -m JC -z t.nwk -n 0 -zb 50000 -au -wsl -seed 1 -nt 1 -quiet"
    run(tmp_path, installed("iqtree2"), *options.split())
    rows = re.findall(r"(?m)^ *\d+ +-\d.* (\S+) [+-] *$", (tmp_path / "d.fa.iqtree").read_text())
    sites = np.loadtxt(tmp_path / "d.fa.sitelh", skiprows=1, usecols=range(1, 501))
    values, weights = np.unique(sites, axis=1, return_counts=True)
    # IQ-TREE has no `TIE`, which is as nothing beside these. The test itself knows no unit.
    table = topology_tests(100 * values, weights.astype(float), random, 50_000)
    # Of a tree that seldom wins, neither program's value repeats from seed to seed.
    is_precise = (table["bp"] > 0.05).to_numpy()
    assert is_precise.sum() >= 4
    assert table["p_au"].to_numpy()[is_precise] == pytest.approx(
        np.array(rows, float)[is_precise], abs=0.03
    )


def exact_rate(trees, random):
    """The AU test's own, for normal totals and infinitely many replicates."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    totals = random.standard_normal((5000, trees))
    leads = (totals[:, :1] - totals[:, 1:])[..., None]
    shares = [norm.cdf(nodes + np.sqrt(r) * leads).prod(axis=1) @ weights for r in _SCALES]
    return np.mean(_approximately_unbiased(np.array(shares) / weights.sum(), 1) < 0.05)


@pytest.mark.parametrize(
    ("trees", "datasets"),
    [(2, 300), *(pytest.param(count, 1000, marks=pytest.mark.slow) for count in (2, 3, 10))],
)
def test_how_often_a_tree_that_is_as_good_as_any_is_rejected(random, trees, datasets):
    """Each tree has an equal share of the sites for it. The level holds only for two."""
    values = np.hstack([np.eye(trees), np.zeros((trees, 1))])
    counts = random.multinomial(1000, [*[0.3 / trees] * trees, 0.7], datasets).astype(float)
    tables = (topology_tests(values, weights, random, 2000) for weights in counts)
    rate = 1 - np.mean([table["plausible"].mean() for table in tables])
    expected = 0.05 if trees == 2 else exact_rate(trees, random)
    print(f"{trees} trees: {rate:.3f} rejected, and {expected:.3f} in theory")
    assert rate == pytest.approx(expected, abs=3 * np.sqrt(expected * (1 - expected) / datasets))
