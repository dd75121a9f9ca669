import dendropy
import numpy as np
import pytest

from phylowf.clock.free import Free
from phylowf.clock.smoothing import Calibrated, age_limits
from phylowf.likelihood.data import Data
from phylowf.likelihood.models import GTR
from phylowf.likelihood.models.nucleotide.fitting import evaluation
from phylowf.likelihood.models.nucleotide.layout import SHARED
from phylowf.relaxed.ages import first_ages
from phylowf.relaxed.chains import SAMPLERS
from phylowf.relaxed.likelihood import RATE_DEVIATION, new_likelihood
from phylowf.relaxed.problem import Problem, Scale
from phylowf.relaxed.results import chain_of, relaxed_results
from phylowf.studies.clocks import prior_ages, prior_lengths
from phylowf.studies.sequences import evolve
from phylowf.tree.newick import parse_tree

pytestmark = pytest.mark.xdist_group("relaxed")  # so that the samplers are compiled once

TREE = parse_tree("(((a:.02,'b c':.02):.03,d:.05):.05,(e:.06,f:.06):.04);")
ROOT = {"taxa": TREE.taxa, "min": 0.8, "max": 1.3}
every_model = pytest.mark.parametrize("model", SAMPLERS)


def free_fit(random, sites):
    return Free.of(GTR, Data.of(evolve(TREE, sites, random)), TREE)


def sampled(problem, model, random):
    sampler, samples = SAMPLERS[model], np.empty((8000, len(TREE.clades) + 2))
    sampler.advance(
        problem, sampler.first_state(problem, first_ages(problem, random)), 400, samples, random
    )
    return samples[500:]


@every_model
@pytest.mark.parametrize("sites", [0, 25])
def test_a_sampler_gives_what_weighted_draws_from_the_prior_give(random, model, sites):
    """With no sites, that is the prior itself."""
    limits = [ROOT, {"taxa": ["a", "d"], "min": 0.3, "max": 0.9}]
    low, high = age_limits(TREE, limits, np.array([0, 0.1, 0, 0.2, 0]))
    problem = Problem.of(free_fit(random, 2000), TREE, low, high, Scale(1.0, 0.1))
    problem = problem._replace(curvature=problem.curvature * sites / 2000)
    draws, weights = [], []
    for _ in range(12_000 if sites else 4000):
        ages, log_rate = (
            prior_ages(TREE, low, high, random),
            random.normal(np.log(0.1), RATE_DEVIATION),
        )
        lengths, size = prior_lengths(TREE, ages, np.exp(log_rate), model, random)
        departures = np.sqrt(np.bincount(problem.unrooted, lengths)) - problem.best
        draws.append([*ages, log_rate, size])
        weights.append(np.exp(-departures @ problem.curvature @ departures / 2))
    draws, found = np.array(draws)[:, 5:], sampled(problem, model, random)[:, 5:]
    mean = np.average(draws, axis=0, weights=weights)
    spread = np.sqrt(np.average((draws - mean) ** 2, axis=0, weights=weights))
    assert (found.mean(axis=0) - mean) / spread == pytest.approx(0, abs=0.13)
    assert found.std(axis=0) == pytest.approx(spread, rel=0.15)


def test_the_approximation_follows_the_likelihood_near_its_maximum(random):
    free = free_fit(random, 3000)
    problem = Problem.of(free, TREE, *age_limits(TREE, [ROOT]))
    best = problem.best[problem.unrooted] ** 2 / np.bincount(problem.unrooted)[problem.unrooted]
    for _ in range(5):
        lengths = best * random.uniform(0.95, 1.05, TREE.root)
        values = free.estimate.parameters.copy()
        values[SHARED:] = np.bincount(problem.unrooted, lengths)
        exact = evaluation(GTR, free.part, free.tree, values).log_likelihood
        held = new_likelihood(problem, lengths)
        loss = held.pulls @ (held.roots - problem.best) / 2
        assert loss == pytest.approx(free.estimate.log_likelihood - exact, rel=0.03)


@every_model
def test_ages_hold_the_truth_and_their_tree_can_be_read(random, model):
    calibrated = Calibrated(TREE, *age_limits(TREE, [{"taxa": ["a", "e"], "age": 50}]))
    free = free_fit(random, 5000)
    table, trees = relaxed_results(
        calibrated, [chain_of(free, calibrated, model, 1, n) for n in range(4)]
    )
    ages = table.set_index("taxa")
    for taxa, true in (("(a,'b c')", 10), ("(a,'b c',d)", 25), ("(e,f)", 30)):
        row = ages.loc[taxa]
        assert row["age_low"] < true < row["age_high"]
        assert row["age_high"] - row["age_low"] < 0.6 * (row["prior_high"] - row["prior_low"])
        assert row["ess"] >= 200
    assert table.iloc[-1][["age", "note"]].tolist() == [50, "this age is fixed"]
    read = dendropy.Tree.get(data=trees[model], schema="nexus")
    assert read.is_rooted
    assert read.max_distance_from_root() == pytest.approx(50)
    assert read.seed_node.annotations.get_value("height_95%") == ["50", "50"]


def test_chains_that_disagree_give_no_age(random):
    calibrated = Calibrated(TREE, *age_limits(TREE, [ROOT]))
    chains = [random.random((1000, 11)) + shift for shift in (0, 0, 0, 0.5)]
    saved = [{"model": "thorne", "samples": c, "prior": c, "unit": 1.0} for c in chains]
    table, trees = relaxed_results(calibrated, saved)
    assert table["age"].isna().all()
    assert table["note"].str.startswith("the chains do not agree").all()
    assert trees == {}
