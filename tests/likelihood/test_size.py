"""Threads change no digit, and the shortcuts for large data agree with the plain way."""

import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.errors import UserError
from phylowf.likelihood import part as part_module
from phylowf.likelihood import policy, search
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.engine import sweeps
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.likelihood.explore import enumerate_trees
from phylowf.likelihood.fit import continued, fit_like, fit_tree
from phylowf.likelihood.grafts import Grafts
from phylowf.likelihood.models import BH_G, GTR_G, model_named, refitter
from phylowf.likelihood.models.nucleotide import fitting
from phylowf.likelihood.models.surface import Surface
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import EVALUATE, QUICK
from phylowf.likelihood.search import search_from
from phylowf.likelihood.stage import infer
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.probability import ProbabilityParsimony
from phylowf.parsimony.probability_search import probability_search
from phylowf.studies.convergence import evolve_drifting, random_scenario
from phylowf.studies.sequences import evolve, random_tree
from phylowf.threads import in_parallel, use_threads
from phylowf.tree.enumeration import random_topology
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.regions import Region
from tests.examples import random_alignment


@pytest.fixture(autouse=True)
def one_thread_afterwards():
    yield
    use_threads(1)


@pytest.fixture
def large(random):
    """A tree, and data too large for the compiled loop."""
    tree = random_tree(30, random, 0.1)
    data = Data.of(evolve(tree, 6000, random, kappa=3, shape=1.0))
    assert data.parts[0].patterns.masks.size > policy.COMPILED_CELLS
    return tree, data


@pytest.mark.parametrize(
    ("alphabet", "name", "sites"),
    [(DNA, "GTR+G+P+D", 500), (PROTEIN, "LG+G+P+D", 90), (DNA, "GTR+G", 12_000)],
)
def test_threads_change_no_digit_of_a_search(random, alphabet, name, sites):
    scenario = random_scenario(12, random, 1.0)
    data = Data.of(evolve_drifting(scenario, sites, alphabet, random))
    start, ends = random_topology(data.taxa, random), []
    for count in (1, 3):
        use_threads(count)
        fit = fit_tree(model_named(name, "C10"), data, start, QUICK)
        ends.append([end.to_json() for end in search_from(fit, data)])
    assert len(ends[0]) > 1
    assert ends[0] == ends[1]


@pytest.mark.whole_stage
def test_threads_change_no_digit_of_the_stage(random):
    alignment = evolve_drifting(random_scenario(9, random, 1.5), 600, DNA, random)
    data, found = Data.of(alignment), []
    for count in (1, 3):
        use_threads(count)
        tables = infer(alignment, data, candidates(alignment, data), searches=1).tables
        found.append({name: table.to_csv() for name, table in tables.items()})
    assert {"GTR+G", "GTR+G+P+D", "BH+G"} == {*tables["topology_tests"]["model"]}
    assert found[0] == found[1]


def test_threads_change_no_digit_of_probability_parsimony(random):
    parsimony = ProbabilityParsimony(Characters.of(evolve(random_tree(9, random), 200, random)))
    start, ends = random_topology(parsimony.characters.taxa, random), []
    for count in (1, 3):
        use_threads(count)
        end = probability_search(parsimony, [parsimony.jc(start)])
        ends.append((end.tree, end.length, end.bound))
    assert ends[0] == ends[1]
    assert end.tree != start


def test_nested_work_keeps_to_the_threads_allowed():
    use_threads(3)
    running, counts = set(), []

    def work(_):
        running.add(threading.get_ident())
        time.sleep(0.002)
        counts.append(len(running))
        running.remove(threading.get_ident())

    in_parallel(lambda _: in_parallel(work, range(10)), range(6))
    assert (len(counts), max(counts)) in [(60, 2), (60, 3)]


def test_a_threads_error_reaches_the_caller():
    use_threads(2)
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda number: 1 / number, [1, 0, 2])
    with pytest.raises(UserError, match="threads"):
        use_threads(0)


@pytest.mark.parametrize("model", [GTR_G, BH_G], ids=lambda model: model.name)
def test_the_two_engines_agree_and_runs_of_patterns_sum_to_the_whole(large, model, monkeypatch):
    tree, data = large
    fit, (part,) = fit_tree(model, data, tree, Stopping(1.0, 3)), data.parts
    ((fitter, values),) = fit.by_part(data)
    whole = fitting.evaluation(model, part, fit.tree, values)
    monkeypatch.setattr(part_module, "_MOST_UNPACKED_CELLS", 20_000)
    found = fitting.evaluation(model, part, fit.tree, values)
    assert found.log_likelihoods == pytest.approx(whole.log_likelihoods)
    assert found.derivatives == pytest.approx(whole.derivatives, abs=1e-6)
    value, gradient = Surface(fitter, fit.tree).near(values, np.float64, 0.0)[1](values)
    assert value == pytest.approx(whole.log_likelihood, abs=1e-6)
    assert gradient == pytest.approx(whole.derivatives, abs=1e-5)


def test_a_thinned_part_stands_for_the_whole_under_the_same_parameters(random):
    tree = random_tree(12, random, 0.1)
    strata = {"first": np.arange(5000), "second": np.arange(5000, 20_000)}
    data = Data.of(evolve(tree, 20_000, random, kappa=3, shape=1.0), strata=strata)
    fit, thinned = fit_tree(model_named("GTR+G+D"), data, tree), data.thinned
    assert len(thinned.weights) < 0.6 * len(data.weights)
    assert thinned.parts[0].stratum_sizes == pytest.approx([5000, 15_000])
    assert continued(fit, thinned, EVALUATE).score == pytest.approx(fit.score, rel=0.005)


def test_trying_moves_on_some_patterns_first_loses_no_tree(random, monkeypatch):
    data = Data.of(evolve(random_tree(14, random, 0.1), 20_000, random, kappa=3, shape=1.0))
    start, refits = fit_tree(GTR_G, data, random_topology(data.taxa, random), QUICK), []
    refitted = Neighbourhood.refitted

    def counting(near, moves, slack=0.0):
        refits[-1] += len(moves) * (near._data is data)
        return refitted(near, moves, slack)

    monkeypatch.setattr(Neighbourhood, "refitted", counting)
    refits.append(0)
    screened = search_from(start, data)[0]
    monkeypatch.setitem(vars(data), "thinned", None)
    refits.append(0)
    assert screened.tree == search_from(start, data)[0].tree
    assert refits[0] < 0.7 * refits[1]


def test_a_large_fit_reaches_the_compiled_loops_maximum_and_speeds_the_next(large):
    tree, data = large
    fit, other = fit_tree(GTR_G, data, tree), data.rooted(next(nni_neighbours(tree.beside()))[1])
    ((fitter, _),), guided = fit.by_part(data), fit_like(fit, data, other)
    expected = fitting.estimate(GTR_G, fitter.part, other, fitter.start(other))
    assert guided.converged
    assert guided.score == pytest.approx(expected.score, abs=0.01)
    others = [data.rooted(own) for _, own in nni_neighbours(tree.beside())][:6]
    with_history, without = (
        sum(fit_like(start, data, own).estimates[0].steps for own in others)
        for start in (fit, fit.without_history())
    )
    assert with_history < without


def test_refits_in_batches_give_the_whole_trees_site_likelihoods(large, monkeypatch):
    tree, data = large
    monkeypatch.setattr(refitter, "_BYTES_AT_ONCE", 500_000)
    near = Neighbourhood(fit_tree(GTR_G, data, tree, QUICK), data)
    for local in near.refitted(near.moves(10), slack=0.2)[::7]:
        expected = continued(local, data, EVALUATE).pattern_log_likelihoods(data)
        assert local.pattern_log_likelihoods(data) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("least", [policy.LEAST_CHANCE_MOVE, policy.LEAST_CHANCE_RIVAL])
def test_a_refit_gains_nothing_from_the_classes_that_it_leaves_out(random, least):
    """Most sites are constant, and their few patterns give each fast class a small chance."""
    scenario = random_scenario(8, random, 1.0)
    tree, alignment = scenario.tree, evolve_drifting(scenario, 5000, DNA, random)
    data = Data.of(alignment.with_constant_sites([3000] * 4))
    near = Neighbourhood(fit_tree(model_named("GTR+I+G+P"), data, tree), data, least=least)
    for local in near.refitted(near.moves(5)):
        exact = continued(local.bare(), data, EVALUATE).score
        assert local.score - exact < 0.5 + 0.02 * (near.fit.score - exact)


def test_runs_of_patterns_have_the_gradient_of_all_at_once(large, monkeypatch):
    tree, data = large
    ((fitter, values),) = fit_tree(GTR_G, data, tree, EVALUATE).by_part(data)
    evaluate = Surface(fitter, data.rooted(tree)).near(values, np.float64, 0.0)[1]
    monkeypatch.setattr(sweeps, "_FEWEST_PATTERNS", 10**6)
    whole = evaluate(values)[1]
    monkeypatch.setattr(sweeps, "_FEWEST_PATTERNS", 777)
    assert evaluate(values)[1] == pytest.approx(whole, abs=1e-6)


def test_a_large_table_of_topologies_keeps_the_leading_and_the_full_fits(random, monkeypatch):
    alignment = evolve(random_tree(9, random), 300, random)
    whole = infer(alignment, Data.of(alignment), [GTR_G], searches=1).tables["topologies"]
    monkeypatch.setattr(policy, "MOST_LISTED_TIPS", 9 * 3)
    short = infer(alignment, Data.of(alignment), [GTR_G], searches=1).tables["topologies"]
    kept = whole[(whole.index < 3) | (whole["fit"] == "full")]
    assert short["tree"].tolist() == kept["tree"].tolist() != whole["tree"].tolist()


def test_changes_that_share_no_edge_are_put_together(large):
    tree, data = large
    base = fit_tree(GTR_G, data, tree)
    near, grafts = Neighbourhood(base, data), Grafts(base, data)
    moves = near.moves(0)
    for local in near.refitted(moves)[:24]:
        if together := moves[local.tree].applied_to(grafts.fit.tree):
            grafts.add(local, Region.between(base.tree, local.tree), together)
    assert 2 < len(grafts.taken) <= 12
    assert len(grafts.fit.tree.splits - tree.splits) == len(grafts.taken)
    loss = base.score - continued(grafts.fit, data, EVALUATE).score
    assert base.score - grafts.fit.score == pytest.approx(loss, rel=0.1)


@pytest.mark.parametrize("symbols", ["-", "-BZ"])
def test_looking_up_a_leafs_states_equals_the_product(random, symbols):
    """Double precision never looks up, and single does unless a state is ambiguous."""
    alignment = random_alignment(random, 5, 100, PROTEIN.states * 2 + symbols, PROTEIN)
    data = Data.of(alignment)
    fit = fit_tree(model_named("LG+G"), data, random_topology(data.taxa, random), EVALUATE)
    ((fitter, values),), whole = fit.by_part(data), Traversals.of_tree(fit.tree)
    part = fitter.part
    single, double = (
        Posterior.of(
            whole,
            fitter.matrices(values, precision).array,
            part.leaves,
            part.starts,
            part.patterns.weights,
            1.0,
        )
        for precision in (np.float32, np.float64)
    )
    assert single.log_likelihoods == pytest.approx(double.log_likelihoods, abs=1e-4)


def test_a_sample_of_the_sites_drops_no_contender(random, monkeypatch):
    alignment = evolve(random_tree(6, random), 15_000, random, kappa=3, shape=0.5)

    def scores():
        found = enumerate_trees(Data.of(alignment), [GTR_G, BH_G], seed=1)
        return np.array([row.score for row in found]).reshape(-1, 2)

    sampled = scores()
    monkeypatch.setattr(policy, "SCREENED_SITES", alignment.site_count)
    whole = scores()
    contends = whole > whole.max(axis=0) - policy.ENUMERATION_WINDOW
    assert (sampled[contends] == whole[contends]).all()
    assert (sampled != whole).mean() > 0.5


def test_a_search_ends_though_whole_fits_fall_short_of_the_local_ones(random, monkeypatch):
    data, fitted = Data.of(evolve(random_tree(7, random), 300, random)), []

    def ever_worse(fit, base, data, stopping):
        fitted.append(fit.tree)
        assert len(fitted) < 2000, "the search goes round"
        (estimate,) = continued(fit, data, stopping).estimates
        lowered = estimate.log_likelihood - 50 - len(fitted)
        return replace(fit, estimates=(replace(estimate, log_likelihood=lowered),))

    monkeypatch.setattr(search, "with_shared_values", ever_worse)
    start = fit_tree(GTR_G, data, random_topology(data.taxa, random), QUICK)
    assert search_from(start, data)[0].score >= start.score
    assert fitted
