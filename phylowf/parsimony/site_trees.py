"""Kernels that score site classes, each on the subtree of the taxa that it has."""

import math
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.compilation.jit import inner_kernel, kernel
from phylowf.parsimony.interior_point import (
    Shape,
    Site,
    edge_distance,
    lower_bound,
    new_site,
    solve,
)
from phylowf.parsimony.site_classes import SiteClasses
from phylowf.threads import in_parallel, shares


class Solutions(NamedTuple):
    """The optimum of every site class on one tree.

    Attributes:
        flows: The dual point that proves each bound, in the layout of `SiteClasses.vectors`.
        distances: Classes by edges. Edges that make one edge of a class's subtree share a value.
    """

    lengths: Floats
    bounds: Floats
    flows: Floats
    distances: Floats


class _Subtree(NamedTuple):
    """
    Attributes:
        parents: Of the subtree, without nodes of degree two.
        edge_of: The subtree's edge that each edge of the whole tree is part of, or -1.
        node_of: The subtree's node that each node of the whole tree is, or -1.
    """

    parents: Integers
    edge_of: Integers
    node_of: Integers
    branches: Integers


def solve_classes(
    classes: SiteClasses,
    parents: Integers,
    saturation: float,
    chosen: Integers,
    most_excess: float,
    solutions: Solutions,
    vectors: Floats,
) -> bool:
    """Solve the chosen classes in turn, unless their lengths pass their old bounds by too much.

    Args:
        vectors: Empty, or chosen classes by nodes by states, to receive the vectors of the nodes
            that each class's subtree has.

    Returns:
        Whether it solved them all.
    """
    threads = len(shares(len(chosen)))
    given = classes, parents, saturation, chosen, most_excess, solutions, vectors, np.zeros(threads)
    return all(in_parallel(lambda thread: _solve_share(*given, thread), range(threads)))


def bound_classes(
    classes: SiteClasses, parents: Integers, saturation: float, flows: Floats, bounds: Floats
) -> None:
    """Bound each class's length on a tree by the flows of its optimum on another."""
    given = classes, parents, saturation, flows, bounds
    in_parallel(lambda own: _bound_run(*given, own.start, own.stop), shares(len(bounds)))


@kernel
def _solve_share(
    classes: SiteClasses,
    parents: Integers,
    saturation: float,
    chosen: Integers,
    most_excess: float,
    solutions: Solutions,
    vectors: Floats,
    excesses: Floats,
    thread: int,
) -> bool:
    """The threads take the classes by turns. Each adds to its own excess, and reads them all."""
    site, subtree = new_site(len(parents), classes.vectors.shape[2]), _new_subtree(len(parents))
    for place in range(thread, len(chosen), len(excesses)):
        number = chosen[place]
        shape = _load(classes, number, parents, saturation, site, subtree)
        length, bound = solve(site, subtree.parents, shape)
        excesses[thread] += (length - solutions.bounds[number]) * classes.weights[number]
        if excesses.sum() > most_excess:
            return False
        solutions.lengths[number], solutions.bounds[number] = length, bound
        for node in range(len(parents)):
            edge, kept = subtree.edge_of[node], subtree.node_of[node]
            if node < len(parents) - 1:
                solutions.distances[number, node] = (
                    edge_distance(site.vectors, edge, subtree.parents[edge], shape.states)
                    if edge >= 0 and length < math.inf
                    else 0.0
                )
            for i in range(shape.states if kept >= 0 else 0):
                if kept < shape.leaves:
                    solutions.flows[number, node, i] = site.flows[kept, i]
                if len(vectors):
                    vectors[place, node, i] = site.vectors[kept, i]
    return True


@kernel
def _bound_run(
    classes: SiteClasses,
    parents: Integers,
    saturation: float,
    flows: Floats,
    bounds: Floats,
    first: int,
    end: int,
) -> None:
    site, subtree = new_site(len(parents), classes.vectors.shape[2]), _new_subtree(len(parents))
    for number in range(first, end):
        if classes.states[number]:
            shape = _load(classes, number, parents, saturation, site, subtree)
            for taxon in range(flows.shape[1]):
                for i in range(shape.states if subtree.node_of[taxon] >= 0 else 0):
                    site.flows[subtree.node_of[taxon], i] = flows[number, taxon, i]
            bounds[number] = max(lower_bound(site, subtree.parents, shape, site.flows), 0.0)


@kernel
def _new_subtree(nodes: int) -> _Subtree:
    rows = np.zeros((4, nodes), np.int64)
    return _Subtree(rows[0], rows[1], rows[2], rows[3])


@inner_kernel
def _load(
    classes: SiteClasses,
    number: int,
    parents: Integers,
    saturation: float,
    site: Site,
    subtree: _Subtree,
) -> Shape:
    """Put a class's leaves into `site`, and the tree that joins them into `subtree`."""
    taxa, states, leaves = classes.vectors.shape[1], classes.states[number], 0
    edge_of, node_of, branches = subtree.edge_of, subtree.node_of, subtree.branches
    for node in range(len(parents)):
        edge_of[node], node_of[node], branches[node] = -1, -1, 0
    for taxon in range(taxa):
        mass = 0.0
        for i in range(states):
            site.vectors[leaves, i] = classes.vectors[number, taxon, i]
            mass += site.vectors[leaves, i]
        if mass > 0:
            edge_of[taxon] = node_of[taxon] = leaves
            leaves += 1

    # A node with two branches that lead to leaves is kept; one with a single branch passes it on.
    nodes, top = leaves, 0
    for node in range(len(parents)):
        if branches[node] >= 2:
            edge_of[node] = node_of[node] = nodes
            nodes, top = nodes + 1, node
        if edge_of[node] >= 0 and node < len(parents) - 1:
            branches[parents[node]] += 1
            edge_of[parents[node]] = edge_of[node]
    for node in range(len(parents) - 1):
        if edge_of[node] >= 0 and node_of[parents[node]] >= 0:
            subtree.parents[edge_of[node]] = node_of[parents[node]]

    # If the top has only two branches they are one edge, and the node below it is the root.
    merged = -1
    if branches[top] == 2:
        nodes, node_of[top] = nodes - 1, -1
        for edge in range(nodes - 1):
            if subtree.parents[edge] == nodes:
                subtree.parents[edge], merged = nodes - 1, edge
    for node in range(len(parents)):
        if edge_of[node] >= nodes - 1:
            edge_of[node] = merged if edge_of[node] == nodes - 1 else -1
    return Shape(leaves, nodes, states, saturation)
