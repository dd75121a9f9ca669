from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from phylowf.distance.joining import Joins, cluster, neighbor_joining
from phylowf.distance.least_squares import METHODS, LeastSquares
from phylowf.distance.matrix import Matrix
from phylowf.distance.stage import alignment_stage, matrix_stage
from phylowf.distance.treelikeness import conditions
from phylowf.studies.sequences import clock_tree, evolve, numbered_taxa, random_tree
from phylowf.tree.enumeration import random_topology
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.tree import members
from tests.naive import joining as naive


def random_matrix(taxa, random):
    upper = np.triu(random.random((taxa, taxa)), 1)
    return Matrix(numbered_taxa(taxa), upper + upper.T)


def paths_of(tree):
    return Matrix(tree.taxa, tree.path_lengths())


@pytest.mark.parametrize("taxa", [3, 4, 5, 9, 20, 70])
def test_nj_equals_the_naive_version(random, taxa):
    matrix = random_matrix(taxa, random)
    tree = neighbor_joining(matrix)
    found = {frozenset(members(tree.split(edge))): tree.lengths[edge] for edge in tree.edges}
    assert found == pytest.approx(naive.neighbor_joining(matrix.values.tolist()))


@pytest.mark.parametrize("taxa", [4, 7, 30, 400])
def test_nj_recovers_any_additive_tree(random, taxa):
    tree = random_tree(taxa, random)
    found = neighbor_joining(paths_of(tree))
    assert found == tree
    assert found.lengths == pytest.approx(tree.lengths)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("taxa", [4, 6, 12])
def test_least_squares_recovers_any_additive_tree(random, method, taxa):
    tree = random_tree(taxa, random)
    found = LeastSquares(paths_of(tree), method).search(next(nni_neighbours(tree))[1])
    assert found.tree == tree
    assert found.tree.lengths == pytest.approx(tree.lengths)


@pytest.mark.parametrize("method", METHODS)
def test_least_squares_lengths_equal_a_plain_regression(random, method):
    matrix = random_matrix(8, random)
    tree, pairs = random_topology(matrix.taxa, random), list(combinations(range(8), 2))
    design = np.array([[(c >> i ^ c >> j) & 1 for c in tree.clades[:-1]] for i, j in pairs])
    distances = np.array([matrix.values[pair] for pair in pairs])
    scale = distances if method == "fitch_margoliash" else np.ones(len(pairs))
    bounds = (0 if method == "non_negative" else -np.inf, np.inf)
    expected = lsq_linear(design / scale[:, None], distances / scale, bounds, method="bvls")
    found = LeastSquares(matrix, method).fitted(tree)
    assert found.tree.lengths == pytest.approx(expected.x, abs=1e-8)
    assert found.residual == pytest.approx(2 * expected.cost)


@pytest.mark.parametrize("method", ["upgma", "wpgma"])
@pytest.mark.parametrize("taxa", [3, 8, 40])
def test_clustering_recovers_any_ultrametric_tree(random, method, taxa):
    tree = clock_tree(taxa, random)
    found = cluster(paths_of(tree), method)
    assert found.clades == tree.clades
    assert found.lengths == pytest.approx(tree.lengths)


def test_upgma_weights_clusters_by_size_and_wpgma_does_not():
    values = np.array([[0, 2, 4, 8], [2, 0, 4, 8], [4, 4, 0, 14], [8, 8, 14, 0]], float)
    heights = [cluster(Matrix(tuple("ABCD"), values), m).lengths[3] for m in ("upgma", "wpgma")]
    assert heights == [5, 5.5]


def test_a_negative_edge_is_kept_and_counted():
    matrix = Matrix(tuple("ABC"), np.array([[0, 1, 1], [1, 0, 3], [1, 3, 0]], float))
    found = matrix_stage(matrix, seed=1)
    assert found.trees["nj_given"].lengths.tolist() == [-0.5, 1.5, 1.5]
    assert found.tables["trees"]["negative_edges"][0] == 1
    assert found.tables["treelikeness"].loc[0, ["condition", "worst_excess"]].tolist() == [
        "metric",
        1,
    ]


def test_ties_are_flagged_and_go_to_the_first_names():
    joins = Joins.of(1 - np.eye(5)[None])
    assert joins.tied[0]
    assert joins.parents[0, :2].tolist() == [5, 5]


def test_the_worst_offender_is_named(random):
    matrix = paths_of(clock_tree(8, random))
    assert [row["violations"] for row in conditions(matrix, seed=1)] == [0, 0, 0]
    matrix.values[2, 3:] = matrix.values[3:, 2] = matrix.values[2, 3:] * [1, 2, 3, 4, 5]
    assert [row["taxon"] for row in conditions(matrix, seed=1)] == ["t3"] * 3


def test_support_tells_a_clear_edge_from_none(random):
    tree = random_tree(5, random).with_lengths(np.array([0.1] * 6 + [0.0]))
    found = alignment_stage(evolve(tree, 2000, random), replicates=100, seed=1)
    weak, clear = sorted(found.supports["nj_jc"].values())
    assert weak < 0.95
    assert clear == 1
