"""The likelihood, its gradient and the simulator, against the naive versions."""

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.stats import chisquare

from phylowf.likelihood.data import Data
from phylowf.likelihood.engine.simulate import simulate_states
from phylowf.likelihood.fit import continued, fit_nesting, fit_tree, fitter_for
from phylowf.likelihood.models import BH_G, GTR_G, MODELS, PAIRS, model_named
from phylowf.likelihood.models.first_lengths import changes_by_edge, first_lengths
from phylowf.likelihood.models.nucleotide.fitting import evaluation, preconditioner
from phylowf.likelihood.models.nucleotide.layout import SHARED, VARIANCE, edge_values
from phylowf.likelihood.models.nucleotide.starts import plain_start
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import EVALUATE, QUICK
from phylowf.likelihood.replicates import as_alignment, replicate_of
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.fitch import Bits
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.enumeration import random_topology
from tests.examples import columns_of, random_alignment, with_polytomies
from tests.naive import likelihood as naive

every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def drawn_parameters(model, part, tree, random, scale=1.0):
    start = plain_start(model, part, tree)
    parameters = random.uniform(0.05, 1, len(start)) * (preconditioner(model, part, start) > 0)
    parameters[SHARED:] *= scale
    return parameters


@every_model
@pytest.mark.parametrize("scale", [1e-4, 0.3, 8])
@pytest.mark.parametrize("shape", [random_topology, with_polytomies])
def test_site_likelihoods_equal_the_sum_over_inner_states(random, model, scale, shape):
    alignment = random_alignment(random, 5, 11, "AAACGTRY-")
    (part,), tree = Data.of(alignment).parts, shape(alignment.taxa, random)
    parameters = drawn_parameters(model, part, tree, random, scale)
    mixture = naive.classes(model.name, parameters, tree.root)
    expected = np.log([naive.by_summation(tree.parents, c, mixture) for c in columns_of(alignment)])
    process = evaluation(model, part, tree, parameters)
    assert process.log_likelihoods[part.patterns.of_site] == pytest.approx(expected, abs=1e-6)
    assert process.log_likelihood == pytest.approx(expected.sum(), abs=1e-5)


def test_a_large_tree_does_not_underflow(random):
    alignment = random_alignment(random, 700, 2)
    (part,), tree = Data.of(alignment).parts, random_topology(alignment.taxa, random)
    parameters = drawn_parameters(GTR_G, part, tree, random, 0.05)
    mixture = naive.classes(GTR_G.name, parameters, tree.root)
    expected = [naive.in_logarithms(tree.parents, c, mixture) for c in columns_of(alignment)]
    assert max(expected) < np.log(np.finfo(float).tiny)
    found = evaluation(GTR_G, part, tree, parameters).log_likelihood
    assert found == pytest.approx(sum(expected), rel=1e-8)


@every_model
@pytest.mark.parametrize(("taxa", "scale"), [(5, 0.2), (5, 3), (40, 0.1)])
def test_the_gradient_equals_finite_differences(random, model, taxa, scale):
    alignment = random_alignment(random, taxa, 150, "AAAACCGTN")
    (part,), tree = Data.of(alignment).parts, with_polytomies(alignment.taxa, random)
    parameters = drawn_parameters(model, part, tree, random, scale)
    slopes = evaluation(model, part, tree, parameters).derivatives
    free = np.flatnonzero(parameters)
    for place in [*free[free < SHARED], *random.choice(free, 15)]:
        step = 1e-6 * (np.arange(len(parameters)) == place)
        up, down = (evaluation(model, part, tree, parameters + s) for s in (step, -step))
        expected = (up.log_likelihood - down.log_likelihood) / 2e-6
        assert slopes[place] == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_a_rate_matrix_need_not_be_diagonalisable(random):
    alignment = random_alignment(random, 3, 5)
    (part,), tree = Data.of(alignment).parts, random_topology(alignment.taxa, random)
    parameters = plain_start(BH_G, part, tree)
    edge_values(BH_G.edges, parameters)[0] = np.arange(12) % 4 == 0  # A to C to G to T
    fitter = fitter_for(BH_G, part)
    generators, rates = fitter.generators(parameters)
    expected = expm(rates[:, None, None] * generators[0])
    assert fitter.process(parameters).matrices[0] == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("rates", PAIRS)
def test_a_reversible_fit_is_a_start_of_equal_likelihood(random, rates):
    tree, (reversible, general) = random_tree(6, random), PAIRS[rates]
    data = Data.of(evolve(tree, 400, random, kappa=3, shape=0.4))
    null = fit_tree(reversible, data, tree)
    assert fit_nesting(general, data, null, Stopping(0.0, 0)).score == pytest.approx(null.score)
    assert fit_nesting(general, data, null).score > null.score


@every_model
def test_the_simulator_draws_patterns_as_often_as_the_kernel_expects(random, model):
    seed = random_alignment(random, 3, 10)
    (part,), tree = Data.of(seed).parts, random_topology(seed.taxa, random)
    parameters = drawn_parameters(model, part, tree, random, 0.5)
    parameters[VARIANCE] *= 10 / (parameters[VARIANCE] or 1)  # a gamma shape of 0.1
    process = fitter_for(model, part).process(parameters)
    states = simulate_states(tree, process.roots, process.matrices, 200_000, random)
    (drawn,) = Data.of(as_alignment(tree, states)).parts
    chances = np.exp(evaluation(model, drawn, tree, parameters).log_likelihoods)
    assert len(drawn.patterns.weights) == 64
    assert chisquare(drawn.patterns.weights, 200_000 * chances).pvalue > 0.001


def test_replicates_copy_the_missing_data(random):
    alignment = random_alignment(random, 5, 80, "ACGT-R")
    data = Data.of(alignment)
    fit = fit_tree(GTR_G, data, random_topology(alignment.taxa, random))
    drawn = replicate_of(data, fit.tree, fit.processes(data), random).parts[0].patterns
    assert ((drawn.masks == 15)[:, drawn.of_site] == np.isin(alignment.masks(), [5, 15])).all()


@pytest.mark.parametrize("name", [*MODELS, "GTR+G+D", "GTR+G+P+D"])
def test_a_local_refit_scores_as_the_whole_tree_does(random, name):
    tree, model = random_tree(20, random), model_named(name)
    data = Data.of(evolve(tree, 300, random, shape=0.5))
    near = Neighbourhood(fit_tree(model, data, tree, QUICK), data)
    moves = dict([*near.moves(10).items()][::-4])
    assert any(len(other.splits - tree.splits) > 1 for other in moves)
    for local in near.refitted(moves):
        whole = continued(local, data, EVALUATE).score
        # With profiles, a refit follows only the classes that mattered before the move.
        margin = 0.5 + 0.1 * (near.fit.score - whole) if model.profiles else 0.05
        margin = 0.01 if name in MODELS else margin
        assert local.score == pytest.approx(whole, abs=margin)


def test_the_first_lengths_of_a_large_tree_count_fitchs_changes(random):
    tree = random_tree(80, random)
    alignment = evolve(tree, 300, random, shape=0.5)
    (part,) = Data.of(alignment).parts
    least = Bits.of(Characters.of(alignment)).length(tree)
    # The root's three children are joined in pairs, which can add a change.
    assert least <= changes_by_edge(part, tree).sum() < 1.02 * least
    assert np.corrcoef(first_lengths(part, tree), tree.lengths)[0, 1] > 0.7
