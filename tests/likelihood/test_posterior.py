"""A sample of the unlikely classes stands for them all, and refused steps need no gradient."""

import numpy as np
import pytest

from benchmarks.corpus import problem_named
from phylowf.alignment.alphabet import DNA
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import starting_tree
from phylowf.likelihood.fit import continued, fit_tree
from phylowf.likelihood.models import model_named
from phylowf.likelihood.models.surface import Objective, Surface
from phylowf.likelihood.optimise.history import optimised
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.tasks.kinds import full_fits, neighbours
from phylowf.likelihood.tasks.run import Runner
from phylowf.seeds import generator
from phylowf.studies.convergence import evolve_drifting, random_scenario


@pytest.fixture(scope="module")
def fitted():
    """A mixture's surface, and its maximum."""
    scenario = random_scenario(12, random := generator(1, "posterior"), 1.0)
    data = Data.of(evolve_drifting(scenario, 6000, DNA, random))
    fit = fit_tree(model_named("GTR+G+P"), data, scenario.tree)
    ((fitter, values),) = fit.by_part(data)
    return Surface(fitter, fit.tree), values


def posterior_at(surface, values, least):
    return surface.posterior(surface.fitter.matrices(values, np.float64).array, least)


def test_the_sample_is_the_one_that_a_walk_through_each_patterns_classes_gives(fitted):
    every = posterior_at(*fitted, 1e-4)
    drawn = every.drawn(0.1)
    for pattern in range(0, len(every.stakes), 97):
        at, expected = every.patterns == pattern, []
        position = pattern * (5**0.5 - 1) / 2 % 1
        for c, chance in zip(every.classes[at], every.chances[at], strict=True):
            doublings = 0
            while chance * 2 ** (doublings + 1) <= 0.1 * every.shares[c] / every.stakes[pattern]:
                doublings += 1
            if int(position + 0.5**doublings) > int(position):
                expected.append((c, doublings))
            position += 0.5**doublings
        own = drawn.patterns == pattern
        assert [*zip(drawn.classes[own], drawn.doublings[own], strict=True)] == expected


def test_the_sample_gives_each_class_its_number_of_sites(fitted):
    every = posterior_at(*fitted, 0.0)
    drawn, weights = every.drawn(0.25), fitted[0].fitter.part.patterns.weights
    exact, estimated = (
        np.bincount(own.classes, own.chances * 2.0**own.doublings * weights[own.patterns])
        for own in (every, drawn)
    )
    assert len(drawn.classes) < len(every.classes) / 2
    assert (np.abs(estimated - exact) < np.sqrt(exact)).all()


def test_a_sample_misleads_a_fit_less_than_as_many_of_the_likeliest_classes(fitted):
    surface, values = fitted
    every = posterior_at(surface, values, 0.0)
    drawn = every.drawn(0.25)
    shares = np.geomspace(1, 1e-3, 60)
    leading = next(p for p in map(every.leading, shares) if len(p.classes) >= len(drawn.classes))

    def false_gain(posterior):
        objective = Objective(surface.fitter, surface.whole, posterior, np.float64)
        limits = surface.fitter.limits(values)
        end = optimised(objective, values, limits, Stopping(0.001, 200), surface.layout)[0]
        return end.state["value"][0] - objective(values)[0]

    assert false_gain(drawn) < false_gain(leading) / 5


def test_a_rivals_full_fit_under_profiles_ends_near_its_maximum(data_dir):
    data = problem_named("vertebrates_2.11").data
    start = starting_tree(data.alignment, 0, 1)
    best = fit_tree(model_named("GTR+G+P+D"), data, start)
    near = sorted(neighbours(runner := Runner(data, 1), best)[0], key=lambda fit: -fit.score)
    for fit in full_fits(runner, best, near[:8]):
        highest = continued(fit, data).score
        assert highest - fit.score < 0.2 + 0.02 * abs(best.score - highest)


def test_leaving_out_the_gradients_of_refused_steps_changes_no_digit(fitted):
    surface, values = fitted
    start = values.copy()
    surface.fitter.rows(start)[:, 0] /= 50
    objective, left_out = surface.near(start, np.float32, 1e-4)[1], []

    def sparing(parameters, refused=-np.inf):
        value, gradient = objective(parameters, refused)
        left_out.append(not gradient.any())
        return value, gradient

    stopping = Stopping(0.01, 30, noise=surface.noise)
    first, second = (
        optimised(evaluate, start, surface.fitter.limits(start), stopping, surface.layout)[0]
        for evaluate in (sparing, lambda parameters, refused=None: objective(parameters))
    )
    assert any(left_out)
    assert np.array_equal(first.parameters, second.parameters)
