"""Maxima, against reference values and other programs; and searches, against enumeration."""

import numpy as np
import pytest

from benchmarks.programs import iqtree, iqtree_log_likelihood
from phylowf.alignment.subsets import Subsets
from phylowf.distance.joining import neighbor_joining
from phylowf.distance.measures import distances
from phylowf.likelihood.data import Data
from phylowf.likelihood.diagnostics import diagnostics
from phylowf.likelihood.edges import edge_lengths, relabelled
from phylowf.likelihood.fit import fit_from, fit_tree
from phylowf.likelihood.general import fit_general
from phylowf.likelihood.models import BH, F84, GTR, GTR_G, MODELS, PAIRS, model_named
from phylowf.likelihood.models.nucleotide.layout import edge_values
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.tasks import plan
from phylowf.likelihood.tasks.plan import best_trees
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.newick import parse_tree, write_tree
from tests.examples import aligned, first_two_positions

# From an independent implementation. Those of the general models are floors.
COLUMNS = ("BH", "GTR", "BH+I", "GTR+G", "BH+G")
REFERENCE = {
    "(((((Ptro,Ppan),Ggor),Hsap),Ppyg),Hlar,Msyl);":
        (-3539.2689, -3634.1120, -3509.5338, -3598.1591, -3512.0259),
    "(((((Ptro,Ppan),Hsap),Ggor),Ppyg),Hlar,Msyl);":
        (-3545.0021, -3637.4820, -3513.5323, -3601.0972, -3518.5016),
    "((((Ptro,Ppan),(Hsap,Ggor)),Ppyg),Hlar,Msyl);":
        (-3553.1249, -3646.9695, -3520.3671, -3605.6082, -3523.2888),
    "(((Drad,Tthe),Bsub),Apyr,Tmar);": (-4289.3406, -4414.1843, -4193.6981, -4317.3979, -4198.3066),
    "(((Bsub,Drad),Tthe),Apyr,Tmar);": (-4295.7635, -4400.8610, -4202.8528, -4313.6390, -4211.5752),
}  # fmt: skip


@pytest.mark.parametrize("text", REFERENCE, ids=range(len(REFERENCE)))
@pytest.mark.parametrize("name", COLUMNS)
def test_reference_likelihoods(dataset, name, text):
    hominoids = first_two_positions(dataset("hominoid_nd5"))
    alignment = hominoids if "Hsap" in text else dataset("bacteria_16s")
    data, model = Data.of(alignment, outgroup=["Msyl", "Apyr"]), MODELS[name]
    tree = parse_tree(text)
    fit = (
        fit_general(model, data, tree, seed=1) if model.is_general else fit_tree(model, data, tree)
    )
    expected = REFERENCE[text][COLUMNS.index(name)]
    assert fit.converged
    assert expected - 0.01 <= fit.score <= expected + (0.01 if model.is_reversible else 3)


def test_f84_on_the_hominoids(dataset):
    data = Data.of(first_two_positions(dataset("hominoid_nd5")))
    fit = fit_tree(F84, data, parse_tree(next(iter(REFERENCE))))
    assert fit.score == pytest.approx(-3644.2658, abs=0.001)


@pytest.mark.parametrize(("name", "rates"), [("GTR+G", "G4"), ("GTR+I", "I")])
def test_gappy_data_agree_with_iqtree(dataset, installed, tmp_path, name, rates):
    """It finds no higher maximum, and at our estimates it finds our likelihood."""
    installed("iqtree2")
    alignment = dataset("turtle_chiari2012")
    data = Data.of(alignment)
    fit = fit_tree(MODELS[name], data, neighbor_joining(distances(alignment, ["jc"])["jc"]))
    write_tree(tmp_path / "tree.nwk", fit.tree.with_lengths(edge_lengths(fit, data)))
    iqtree(tmp_path, alignment, "-te", "tree.nwk", "-m", f"GTR+FO+{rates}")
    assert fit.score >= iqtree_log_likelihood(tmp_path) - 0.01

    tables = diagnostics({"fit": fit}, data, alignment)
    part, root = tables["parts"].iloc[0], tables["nodes"].iloc[-1]
    exchanges = ",".join(str(part[pair] / part["GT"]) for pair in ("AC", "AG", "AT", "CG", "CT"))
    frequencies = ",".join(str(root[state]) for state in "ACGT")
    value = part["invariable" if rates == "I" else "gamma_shape"]
    model = f"GTR{{{exchanges}}}+F{{{frequencies}}}+{rates}{{{value}}}"
    iqtree(tmp_path, alignment, "-te", "tree.nwk", "-m", model, "-blfix")
    assert fit.score == pytest.approx(iqtree_log_likelihood(tmp_path), abs=0.01)


def test_parts_are_fitted_apart(random):
    tree = random_tree(5, random)
    alignment = evolve(tree, 900, random)
    parts = Subsets(900, {}, 1).parts(np.arange(900), "auto", fewest=100)
    apart = [fit_tree(GTR, Data.of(alignment.at(at)), tree).score for at in parts.values()]
    data = Data.of(alignment, parts)
    fit = fit_tree(GTR, data, tree)
    assert (fit.score, fit.parameter_count(data)) == pytest.approx((sum(apart), 3 * 15), abs=1e-3)
    by_site = data.by_site(fit.pattern_log_likelihoods(data))
    assert by_site[1::3].sum() == pytest.approx(apart[1], abs=1e-3)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_lengths_are_substitutions_per_site(random, model):
    tree = random_tree(5, random)
    data = Data.of(evolve(tree, 200_000, random), outgroup=["t1"])
    assert edge_lengths(fit_tree(model, data, tree), data) == pytest.approx(tree.lengths, abs=0.004)


def test_permuted_inner_states_are_named_back(random):
    tree = random_tree(4, random)
    data = Data.of(evolve(tree, 1000, random))
    fit = fit_tree(BH, data, tree)
    parameters, order, node = fit.estimates[0].parameters.copy(), [2, 0, 3, 1], 4
    matrices, children = (
        edge_values(BH.edges, parameters).reshape(-1, 4, 4),
        [*fit.tree.children[node]],
    )
    matrices[node], matrices[children] = matrices[node][:, order], matrices[children][:, order]
    permuted = fit_from(BH, data, fit.tree, [parameters], Stopping(0.0, 0))
    assert permuted.score == pytest.approx(fit.score)
    assert relabelled(permuted, data).estimates[0].parameters == pytest.approx(
        fit.estimates[0].parameters
    )


def test_a_bh_fit_passes_its_own_checks(random):
    tree = random_tree(5, random)
    alignment = evolve(tree, 2000, random, gc_by_edge=random.uniform(0.1, 0.9, 7).tolist())
    data = Data.of(alignment)
    tables = diagnostics({"general": fit_tree(BH, data, tree)}, data, alignment)
    assert tables["fits"]["leaf_misfit"][0] < 1e-6
    assert tables["fits"]["inner_misfit"][0] < 1e-5
    leaves = tables["nodes"][[*"ACGT"]].to_numpy()[:5]
    assert leaves == pytest.approx(alignment.state_counts() / 2000, abs=1e-6)
    assert tables["divergence"]["fit_index"].max() < 25


def test_a_singular_edge_has_no_length_and_says_so():
    alignment = aligned(a="ACGTACGTAC", b="ACGTACGTAC", c="ACGTACGTCC", d="AAAAAAAAAA")
    data = Data.of(alignment)
    fit = fit_tree(BH, data, parse_tree("(a,b,(c,d));"))
    edge = diagnostics({"general": fit}, data, alignment)["edges"].set_index("node").loc["d"]
    assert np.isnan(edge["length"])
    assert "singular" in edge["note"]


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_what_enumeration_finds(seed, random, monkeypatch):
    alignment = evolve(random_tree(7, random), 600, random, kappa=3)
    data, models = Data.of(alignment), PAIRS["equal"]
    enumerated = best_trees(data, models)
    monkeypatch.setattr(plan, "can_enumerate", lambda _: False)
    searched = best_trees(data, models)
    assert [searched.best(m).tree for m in models] == [enumerated.best(m).tree for m in models]


def test_the_search_finds_a_larger_true_tree(random):
    tree = random_tree(25, random)
    alignment = evolve(tree, 3000, random, shape=0.5)
    assert best_trees(Data.of(alignment), [GTR_G]).best(GTR_G).tree == tree


@pytest.mark.whole_stage
@pytest.mark.parametrize("seed", range(3))
def test_the_leading_trees_of_a_short_alignment_reach_their_bh_maxima(seed, random):
    alignment = evolve(random_tree(6, random, 0.15), 120, random, kappa=3)
    data, models = Data.of(alignment), PAIRS["equal"]
    for fit in best_trees(data, models).ranking(BH)[:5]:
        starts = [fit.estimates[0].parameters.copy() for _ in range(48)]
        for start in starts:
            matrices = edge_values(BH.edges, start)
            matrices[:] = random.random(matrices.shape) + 3 * random.random() * np.eye(4).ravel()
        assert fit.score > max(fit_from(BH, data, fit.tree, [s]).score for s in starts) - 0.01


@pytest.mark.whole_stage
def test_the_usual_search_parts_long_lineages_that_hold_each_other(dataset):
    """IQ-TREE joins the bees to the mites here, and ends 26 units lower."""
    data, model = Data.of(dataset("mito27")), model_named("mtZOA+G")
    tree = best_trees(data, [model]).best(model).tree
    gathered = tree.clade_of([n for n in tree.taxa if n.startswith(("Apis", "Melipona", "Varroa"))])
    assert gathered.bit_count() == 3
    assert gathered not in tree.splits and gathered ^ tree.everything not in tree.splits
