"""Profiles, drift and strata in any alphabet, against the naive version and other programs."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare

from benchmarks.programs import iqtree, iqtree_log_likelihood
from phylowf.alignment.alphabet import DNA, PROTEIN, Alphabet
from phylowf.alignment.read import read_alignment
from phylowf.errors import UserError
from phylowf.likelihood.data import Data
from phylowf.likelihood.edges import edge_lengths
from phylowf.likelihood.explore import starting_tree
from phylowf.likelihood.fit import fit_like, fit_tree, pattern_log_likelihoods
from phylowf.likelihood.inference.choice import best_matrix, recommended_among
from phylowf.likelihood.models import COMMON_MATRICES, GTR_G, model_named
from phylowf.likelihood.models.components.frequencies import Drift, Profiles, drift_axis
from phylowf.likelihood.models.mixture_fitter import MixtureFitter
from phylowf.likelihood.models.published import profile_set, published_exchangeabilities
from phylowf.likelihood.models.surface import Surface
from phylowf.likelihood.optimise.maximise import FULL, QUICK, maximise
from phylowf.likelihood.replicates import as_alignment, drawn_masks
from phylowf.studies.convergence import evolve_drifting, random_scenario, two_clades_scenario
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.enumeration import random_topology
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.newick import read_trees, write_tree
from tests.examples import columns_of, random_alignment, with_polytomies
from tests.naive import likelihood as naive

TWO, SIX = (Alphabet("other", states, "-", {}) for states in ("01", "012345"))
CASES = [
    (DNA, "GTR+G"), (DNA, "GTR+I+D"), (DNA, "GTR+G+P+D"), (TWO, "GTR+G+P+D"), (SIX, "GTR+P+D"),
    (PROTEIN, "WAG+G"), (PROTEIN, "LG+G+P+D"), (PROTEIN, "LG+G+E+D"),
    (DNA, "TIM2+F+I+R3"), (DNA, "HKY+I+G6+H+D"), (DNA, "GTR+R2+P+H"), (PROTEIN, "LG+G+H+D"),
    (PROTEIN, "Q.pfam+C10+F+G4"), (DNA, "GTR+G+CP+D"),
]  # fmt: skip
every_case = pytest.mark.parametrize(
    ("alphabet", "name"), CASES, ids=[f"{a.size} states, {name}" for a, name in CASES]
)


def drawn(random, alphabet, name, taxa, sites, scale=0.3, strata=1, shape=with_polytomies):
    """An alignment, a tree, a fitter and random parameters for it."""
    alignment = random_alignment(random, taxa, sites, f"{alphabet.states * 2}-", alphabet)
    by_stratum = {str(n): np.arange(n, sites, strata) for n in range(strata)}
    (part,), tree = Data.of(alignment, strata=by_stratum).parts, shape(alignment.taxa, random)
    fitter = MixtureFitter(model_named(name, "C10"), part)
    parameters = random.uniform(0.05, 1, len(fitter.start(tree)))
    fitter.rows(parameters)[:, 0] *= scale
    fitter.rows(parameters)[:, 1:] -= 0.5
    return alignment, tree, fitter, parameters


def objective(fitter, tree, parameters, precision):
    """With every class, and so exact."""
    return Surface(fitter, tree).near(parameters, precision, 0.0)[1]


def naive_mixture(fitter, parameters, stratum):
    values, part, model = fitter.values(parameters), fitter.part, fitter.model
    size, nodes = len(part.states), len(values["length"])
    own = {name: value[stratum % len(value)] for name, value in values.items()}

    def factor(name):
        factors = np.exp(values[name][:, 0]) if name in values else np.ones(len(part.strata))
        if name == "stratum_rates" and model.has_codons:
            return factors[stratum] / np.prod(factors ** (part.stratum_sizes / part.site_count))
        return factors[stratum] / np.average(factors, weights=part.stratum_sizes)

    if size == 20:
        exchanges = published_exchangeabilities(model.exchangeabilities)
    else:
        ties = {"HKY": [0, 1, 0, 0, 1, 0], "TIM2": [0, 1, 0, 3, 4, 3]}.get(model.exchangeabilities)
        exchanges = np.zeros((size, size))
        exchanges[np.triu_indices(size, 1)] = own["exchangeabilities"][ties or slice(None)]
        exchanges += exchanges.T
    rates = [(1, 1)]
    if "variance" in own:
        gamma = naive.gamma_rates(1 / own["variance"][0], model.categories)
        rates = [(rate, 1 / model.categories) for rate in gamma]
    if "free_rates" in own:
        rates = [
            *zip(own["free_rates"], own["free_weights"] / own["free_weights"].sum(), strict=True)
        ]
    rates += [(0, own["odds"][0])] if "odds" in own else []
    profiles = [(np.ones(size), 1, 1)]
    if model.profiles:
        shapes = fitter.component(Profiles).profiles * np.exp(values.get("profile_offsets", 0))
        if size < 20:
            shapes = np.where(shapes < 1, shapes * np.exp(own["disfavoured"][0]), shapes)
        speeds = np.exp(own.get("profile_rates", np.zeros(len(shapes))))
        profiles = [*zip(shapes, own["profile_weights"], speeds, strict=True)]
    length_classes = [(np.ones(nodes), 1)]
    if model.has_heterotachy:
        ratios, odds = np.exp(values["heterotachy"][:, 0]), np.exp(own["length_class_odds"][0])
        length_classes = [(ratios, odds), (1 / ratios, 1)]
    drift = values.get("drift", np.zeros((nodes, 1))) * factor("drift_scalers")
    logs, lengths = own["offsets"] + drift * drift_axis(part), values["length"][:-1, 0]
    return naive.composed_classes(
        exchanges,
        profiles,
        rates,
        length_classes,
        logs,
        lengths * factor("stratum_rates"),
        size < 20,
    )


@every_case
@pytest.mark.parametrize(("scale", "strata"), [(1e-3, 1), (0.3, 2), (0.3, 4), (20, 1)])
def test_site_likelihoods_equal_the_sum_over_inner_states(random, alphabet, name, scale, strata):
    alignment, tree, fitter, parameters = drawn(random, alphabet, name, 4, 4, scale, strata)
    mixtures = [naive_mixture(fitter, parameters, stratum) for stratum in range(strata)]
    expected = [
        naive.by_summation(tree.parents, column, mixtures[site % strata], alphabet.states)
        for site, column in enumerate(columns_of(alignment))
    ]
    found = pattern_log_likelihoods(fitter, tree, parameters)[fitter.part.patterns.of_site]
    assert found == pytest.approx(np.log(expected), abs=1e-6)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_large_tree_does_not_underflow(random, precision):
    case = drawn(random, PROTEIN, "LG+D", 300, 2, 0.05, shape=random_topology)
    alignment, tree, fitter, parameters = case
    mixture, states = naive_mixture(fitter, parameters, 0), PROTEIN.states
    logs = [naive.in_logarithms(tree.parents, c, mixture, states) for c in columns_of(alignment)]
    assert max(logs) < np.log(np.finfo(float).tiny)
    score = objective(fitter, tree, parameters, precision)(parameters)[0]
    penalty = fitter.penalty(fitter.centred(parameters))
    assert score + penalty == pytest.approx(sum(logs), rel=1e-6)


@every_case
@pytest.mark.parametrize(("scale", "strata"), [(0.2, 2), (0.2, 4), (8, 1)])
def test_the_gradient_equals_finite_differences(random, alphabet, name, scale, strata):
    _, tree, fitter, parameters = drawn(random, alphabet, name, 6, 40, scale, strata)
    evaluate = objective(fitter, tree, parameters, np.float64)
    slopes = evaluate(parameters)[1]
    firsts = np.cumsum([0, *(p.start.size for p in fitter.parameters)])
    for place in [*firsts, *random.choice(len(parameters), 12), len(parameters) - 1]:
        step = 1e-6 * (np.arange(len(parameters)) == place)
        expected = (evaluate(parameters + step)[0] - evaluate(parameters - step)[0]) / 2e-6
        assert slopes[place] == pytest.approx(expected, rel=1e-4, abs=1e-4)
    single = objective(fitter, tree, parameters, np.float32)(parameters)[1]
    assert single == pytest.approx(slopes, rel=1e-2, abs=1e-2)


def test_rounding_cannot_make_a_saturated_edge_gain_probability(random):
    _, _, fitter, parameters = drawn(random, DNA, "GTR+G+D", 4, 20, scale=50)
    fitter.rows(parameters)[:, 1] = 15
    sums = fitter.matrices(parameters, np.float32).array[:, :-1].sum(axis=-1)
    assert sums == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("name", ["GTR", "GTR+I", "GTR+G"])
def test_both_engines_find_one_maximum(random, name):
    tree, model = random_tree(9, random), model_named(name)
    data = Data.of(evolve(tree, 600, random, gc=0.35, kappa=4, shape=0.4))
    tiles, blocks = fit_tree(model, data, tree), MixtureFitter(model, data.parts[0])
    ((fitter, values),) = tiles.by_part(data)
    assert not isinstance(fitter, MixtureFitter)
    same = blocks.start_like(fitter.summary(values), fitter.lengths(tiles.tree, values))
    expected = tiles.pattern_log_likelihoods(data)
    assert pattern_log_likelihoods(blocks, tiles.tree, same) == pytest.approx(expected, abs=1e-4)
    found = maximise(Surface(blocks, tiles.tree), blocks.start(tiles.tree), FULL)
    assert found.score == pytest.approx(tiles.score, abs=0.01)


def test_the_simulator_draws_patterns_as_often_as_the_kernel_expects(random):
    _, tree, fitter, parameters = drawn(random, DNA, "GTR+G+P+D", 3, 10)
    complete = Data.of(random_alignment(random, 3, 100_000)).parts[0]
    masks = drawn_masks(complete, tree, fitter.process(parameters), random)
    replicate = MixtureFitter(fitter.model, complete.with_masks(masks))
    replicate.component(Drift).axis = fitter.component(Drift).axis  # that was simulated
    chances = np.exp(pattern_log_likelihoods(replicate, tree, parameters))
    counts = replicate.part.patterns.weights
    if len(counts) < 4**3:  # the patterns that were never drawn
        counts, chances = np.append(counts, 0), np.append(chances, 1 - chances.sum())
    assert chisquare(counts, 100_000 * chances).pvalue > 0.001


@pytest.mark.parametrize("name", ["LG+G", "LG+G+P"])
def test_gappy_proteins_have_iqtrees_likelihood(dataset, installed, random, tmp_path, name):
    installed("iqtree2")
    alignment = dataset("mito8").at(np.arange(400))
    is_gap = random.random(alignment.symbols.shape) < 0.1
    alignment = replace(alignment, symbols=np.where(is_gap, np.uint8(ord("-")), alignment.symbols))
    tree, (part,) = random_topology(alignment.taxa, random), Data.of(alignment).parts
    fitter = MixtureFitter(model_named(name, "C20"), part)
    parameters = fitter.start(tree)
    values, lengths = fitter.values(parameters), fitter.rows(parameters)[:-1, 0]
    lengths[:] = random.uniform(0.05, 0.6, len(lengths)).round(4)
    values["offsets"][:], model = 0.0, "LG+FQ+G4"
    if fitter.model.profiles:
        values["profile_weights"][:], model = [0, *profile_set("C20")[0]], "LG+C20+G4"
    write_tree(tmp_path / "tree.nwk", tree.with_lengths(lengths))
    iqtree(tmp_path, alignment, "-te", "tree.nwk", "-m", model, "-blfix")
    # With profiles it estimates the gamma shape, even if it is given one.
    report = (tmp_path / "out.iqtree").read_text()
    values["variance"][:] = 1 / float(re.search(r"Gamma shape alpha: (\S+)", report)[1])
    ours = pattern_log_likelihoods(fitter, tree, parameters) @ part.patterns.weights
    assert ours == pytest.approx(iqtree_log_likelihood(tmp_path), abs=1e-3)


# The right tree's penalised score, from an independent implementation. They are floors.
SUFFIXES = ("+G", "+G+D", "+G+P", "+G+P+D")
REFERENCE = {
    "mito20": ("mtZOA", "Limulus_polyphemus", -25631.7, -25351.7, -25352.7, -25018.2),
    "mito8": ("mtZOA", "Allomyces_macrogynus", -41400.1, -40997.7, -41307.2, -40871.5),
    "opossum_gruber2007": ("GTR", "Glironia_venusta", -15771.7, -15259.9, -15637.9, -15134.9),
    "symbiont_dna_husnik2011": (
        "GTR", "Pseudomonas_aeruginosa", -134260.5, -131091.9, -131191.6, -127773.8,
    ),
}  # fmt: skip


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * ("symbiont" in n)) for n in REFERENCE]
)
def test_reference_scores_are_reached(data_dir, name):
    matrix, outgroup, *floors = REFERENCE[name]
    file = "sample.fasta" if "symbiont" in name else "alignment.fasta"
    data = Data.of(read_alignment(data_dir / name / file), outgroup=[outgroup])
    trees = read_trees(data_dir / name / "rivals.nwk", data.taxa)
    right = trees[0]
    for suffix, floor in zip(SUFFIXES, floors, strict=True):
        assert fit_tree(model_named(matrix + suffix, "C10"), data, right).score > floor - 1


def test_mitochondrial_proteins_get_a_mitochondrial_matrix(dataset):
    alignment = dataset("mito8").at(np.arange(600))
    tree = starting_tree(alignment, 0, seed=1)
    fit = best_matrix(Data.of(alignment), tree, model_named("LG+G"), COMMON_MATRICES)
    assert fit.model.exchangeabilities.startswith("mt")


def test_profiles_are_estimated_where_the_published_ones_do_not_fit(random):
    scenario = random_scenario(10, random, 0.0)
    unusual = Data.of(evolve_drifting(scenario, 600, PROTEIN, random))
    published, estimated = models = [model_named(name, "C10") for name in ("LG+G+P", "LG+G+E")]
    fits = [fit_tree(model, unusual, scenario.tree) for model in models]
    assert recommended_among(fits, unusual).model == estimated

    (part,), (process,) = unusual.parts, fits[0].processes(unusual)
    masks = drawn_masks(part, fits[0].tree, process, random)
    usual = Data.of(as_alignment(scenario.tree, np.log2(masks).astype(int), PROTEIN))
    assert (
        recommended_among([fit_tree(m, usual, scenario.tree) for m in models], usual).model
        == published
    )


def test_trees_are_compared_at_the_same_estimated_profiles(random):
    scenario, model = two_clades_scenario(0.0), model_named("LG+G+E", "C10")
    data = Data.of(evolve_drifting(scenario, 200, PROTEIN, random))
    first = fit_tree(model, data, scenario.tree, QUICK)
    second = fit_like(first, data, next(iter(nni_neighbours(first.tree)))[1])
    (before,), (after,) = ([f.values(v) for f, v in fit.by_part(data)] for fit in (first, second))
    assert np.abs(before["profile_offsets"]).max() > 0.1
    assert after["profile_offsets"] == pytest.approx(before["profile_offsets"], abs=1e-9)
    assert after["variance"] != before["variance"]


@pytest.mark.parametrize("name", ["GTR+G+E", "LG+G+P+E", "BH+E"])
def test_only_published_profiles_can_be_estimated_anew(name):
    assert model_named("lg+d+e+g4").name == "LG+G+E+D"
    with pytest.raises(UserError, match="there is no model"):
        model_named(name)


def test_a_model_of_another_alphabet_is_refused(random):
    protein = random_alignment(random, 4, 30, PROTEIN.states)
    tree = random_topology(protein.taxa, random)
    with pytest.raises(UserError, match="BH is a model of DNA"):
        fit_tree(model_named("BH"), Data.of(protein), tree)
    with pytest.raises(UserError, match=r"GTR\+G is not a model of protein"):
        fit_tree(GTR_G, Data.of(protein), tree)
    with pytest.raises(UserError, match="LG is a model of protein"):
        fit_tree(model_named("LG"), Data.of(random_alignment(random, 4, 30)), tree)


def test_purines_and_pyrimidines_give_the_result_for_two_states(random):
    tree = random_tree(6, random, 0.1)
    dna = evolve(tree, 900, random, kappa=2, shape=1.0)
    is_purine = np.isin(dna.symbols, [*b"AG"])
    recoded = replace(dna, symbols=np.where(is_purine, *np.frombuffer(b"RY", np.uint8)))
    binary = replace(
        dna, symbols=np.where(is_purine, *np.frombuffer(b"01", np.uint8)), alphabet=TWO
    )
    expected = fit_tree(GTR_G, Data.of(binary), tree).score
    assert fit_tree(GTR_G, Data.of(recoded), tree).score == pytest.approx(expected, abs=0.01)

    is_third = np.arange(900) % 3 == 2
    mixed = replace(dna, symbols=np.where(is_third, recoded.symbols, dna.symbols))
    apart = dna.at(np.flatnonzero(~is_third)), binary.at(np.flatnonzero(is_third))
    expected = sum(fit_tree(GTR_G, Data.of(part), tree).score for part in apart)
    assert fit_tree(GTR_G, Data.of(mixed), tree).score == pytest.approx(expected, abs=0.02)


def test_strata_share_the_edges_and_have_their_own_rates(random):
    tree = random_tree(8, random)
    slow, fast = (evolve(tree.with_lengths(r * tree.lengths), 4000, random) for r in (0.5, 1.5))
    both = replace(slow, symbols=np.hstack([slow.symbols, fast.symbols]))
    data = Data.of(both, strata={"slow": np.arange(4000), "fast": np.arange(4000, 8000)})
    fit = fit_tree(model_named("GTR"), data, tree)
    ((fitter, values),) = fit.by_part(data)
    assert fitter.summary(values).rates == pytest.approx([0.5, 1.5], abs=0.05)
    assert fit.parameter_count(data) == 13 + 2 * 8 + 1


def test_variable_sites_alone_give_the_lengths_of_the_whole(random):
    tree = random_tree(12, random, 0.03)
    whole = evolve(tree, 20_000, random)
    varying = whole.at(np.flatnonzero((whole.symbols != whole.symbols[0]).any(axis=0)))
    data = Data.of(replace(varying, variable_only=True))
    found = edge_lengths(fit_tree(model_named("GTR"), data, tree), data)
    assert found.sum() == pytest.approx(tree.lengths.sum(), rel=0.08)
