import numpy as np
import pytest

from phylowf.likelihood import f84_intervals
from phylowf.likelihood.data import Data
from phylowf.likelihood.f84_intervals import f84_lengths
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.models import F84
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.tree import Tree
from tests.examples import aligned
from tests.naive import likelihood as naive


@pytest.mark.parametrize("inner_edges", [3, 1, 0])
def test_the_intervals_follow_the_naive_likelihoods_curvature(inner_edges, random, monkeypatch):
    monkeypatch.setattr(f84_intervals, "_CELLS_AT_ONCE", 100)
    tree = random_tree(6, random)
    alignment = evolve(tree, 40, random)
    alignment.symbols[random.random(alignment.symbols.shape) < 0.1] = ord("R")
    data = Data.of(alignment)
    fit = fit_tree(F84, data, Tree.from_splits(tree.taxa, sorted(tree.splits)[:inner_edges]))
    parameters, edges, step = fit.estimates[0].parameters, fit.tree.root, 5e-6
    columns = ["".join(map(chr, column)) for column in alignment.symbols.T]

    def log_likelihood(edge, steps):
        moved = parameters + steps * step * (np.arange(len(parameters)) == 16 + edge)
        mixture = naive.classes("F84", moved, edges)
        return sum(naive.in_logarithms(fit.tree.parents, column, mixture) for column in columns)

    # The differences go one way, since a length may be zero.
    values = np.array([[log_likelihood(edge, n) for n in range(3)] for edge in range(edges)])
    curvatures = -np.diff(values, 2)[:, 0] / step**2
    found = f84_lengths(fit, data)
    reach = found["f84_high"] - found["f84_length"]
    is_bounded = curvatures > 0  # which need not be so at a length of zero
    assert np.array_equal(np.isfinite(reach), is_bounded)
    assert reach[is_bounded] == pytest.approx(1.959964 / curvatures[is_bounded] ** 0.5, rel=1e-3)


def test_a_thousand_branches_at_one_node_do_not_underflow(random):
    alignment = aligned(**{f"t{n}": "".join(random.choice([*"AAACGT"], 50)) for n in range(1000)})
    data = Data.of(alignment)
    found = f84_lengths(fit_tree(F84, data, Tree.from_splits(data.taxa, [])), data)
    assert np.mean(found["f84_high"] > found["f84_length"]) > 0.9
