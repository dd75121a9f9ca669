from dataclasses import replace

import numpy as np
import pytest

from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.parsimony.ancestors import probability_tables
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.convex import check_sample, convex_length
from phylowf.parsimony.fitch import Bits
from phylowf.parsimony.fitch_search import fitch_search
from phylowf.parsimony.probability import ProbabilityParsimony
from phylowf.parsimony.probability_search import probability_search
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.enumeration import all_topologies, random_topology
from phylowf.tree.labels import node_names
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.newick import parse_tree
from tests.examples import aligned, random_alignment, shipped

IRBP_JOINED = (
    "((((((((Dolphin,Whale),Pig),((Bat,Insectivore),Horse)),Human),((Elephant,Hyrax),Sea_Cow)),"
    "Elephant_Shrew),Rodent),Marsupial_Mole,Wombat);"
)


@pytest.mark.parametrize("unknown", ["ignore", "uniform"])
@pytest.mark.parametrize("taxa", [3, 5, 12, 30])
@pytest.mark.parametrize(
    ("alphabet", "symbols"),
    [(DNA, "AAACCGTRYBN-"), (PROTEIN, "AAAADDNEQWBZX-")],
    ids=["dna", "protein"],
)
def test_the_solver_agrees_with_cvxpy(random, alphabet, symbols, taxa, unknown):
    characters = Characters.of(random_alignment(random, taxa, 6, symbols, alphabet))
    tree, parsimony = (
        random_topology(characters.taxa, random),
        ProbabilityParsimony(characters, unknown),
    )
    columns, scored = characters.patterns.masks.T, parsimony.jc(tree)
    expected = [convex_length(tree, column, alphabet.size, unknown) for column in columns]
    found = scored.solutions.lengths[parsimony.classes.of_pattern]
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-6)
    assert 0 <= scored.length - scored.bound <= 1e-6 * scored.length
    linear = [convex_length(tree, column, alphabet.size, unknown, False) for column in columns]
    assert parsimony.stat(tree) == pytest.approx(linear @ characters.patterns.weights, abs=1e-5)


def test_the_check_by_cvxpy_can_fail(random):
    parsimony = ProbabilityParsimony(Characters.of(random_alignment(random, 5, 10)))
    scored = parsimony.jc(random_topology(parsimony.characters.taxa, random))
    assert len(check_sample(parsimony, scored, seed=1)) == 10
    scored.solutions.lengths[:] *= 1.001
    with pytest.raises(RuntimeError, match="cvxpy finds"):
        check_sample(parsimony, scored, seed=1)


def test_without_ambiguity_the_linear_programme_gives_fitchs_count(random):
    characters = Characters.of(random_alignment(random, 8, 50))
    tree, parsimony = random_topology(characters.taxa, random), ProbabilityParsimony(characters)
    solved = parsimony.solved(tree, np.flatnonzero(parsimony.classes.states), np.inf)
    assert solved.length == pytest.approx(Bits.of(characters).length(tree))


def test_wengs_examples():
    parsimony = ProbabilityParsimony(Characters.of(shipped("weng_example1")), "uniform")
    tree = parse_tree("(((Chimp,Gorilla),H_Sapiens),Salmo_gair,Turkey);")
    assert Bits.of(parsimony.characters).length(tree) == 44
    assert parsimony.stat(tree) == 44.75
    assert parsimony.jc(tree).length == pytest.approx(91.5361, abs=1e-4)
    irbp = ProbabilityParsimony(Characters.of(shipped("irbp")))
    assert irbp.jc(parse_tree(IRBP_JOINED)).length == pytest.approx(1447.976, abs=5e-4)


def test_the_irbp_search_ends_where_no_interchange_is_shorter():
    parsimony = ProbabilityParsimony(Characters.of(shipped("irbp")))
    start = fitch_search(parsimony.characters, seed=1)
    best = probability_search(parsimony, [parsimony.jc(start.tree)])
    assert start.length == 731
    assert best.length <= 1447.698
    assert min(parsimony.jc(t).length for _, t in nni_neighbours(best.tree)) > best.length - 1e-4


@pytest.mark.parametrize("symbols", ["AAAACGT", "AACCGRN-"])
def test_warm_starts_and_bounds_lose_no_tree(random, symbols):
    parsimony = ProbabilityParsimony(Characters.of(random_alignment(random, 6, 30, symbols)))
    scored = [parsimony.jc(tree) for tree in all_topologies(parsimony.characters.taxa)]
    for other in scored[1::5]:
        warm = parsimony.jc_if_shorter(other.tree, scored[0], other.length + 1e-3)
        assert warm.length == pytest.approx(other.length, abs=1e-5)
        assert parsimony.jc_if_shorter(other.tree, scored[0], other.length - 1e-3) is None
    least = min(other.length for other in scored)
    assert probability_search(parsimony, scored[:1]).length == pytest.approx(least, abs=1e-4)


def test_shared_gaps_do_not_make_sisters(random):
    true = parse_tree("((A:0.05,B:0.05):0.05,C:0.05,((D:0.05,E:0.05):0.05,F:0.05):0.05);")
    alignment = evolve(true, 1000, random)
    symbols = alignment.symbols.copy()
    symbols[[0, 4], :500] = ord("-")

    def best(unknown):
        parsimony = ProbabilityParsimony(
            Characters.of(replace(alignment, symbols=symbols)), unknown
        )
        return probability_search(parsimony, [parsimony.jc(true)]).tree

    assert best("ignore") == true
    assert true.everything ^ true.clade_of("AE") in best("uniform").splits


def test_the_ancestors_have_the_length_that_is_reported(random):
    tree = random_tree(7, random, 0.15)
    alignment = evolve(tree, 60, random)
    parsimony = ProbabilityParsimony(Characters.of(alignment))
    edges, ancestors = probability_tables(parsimony, tree)
    vectors = {name: rows[[*"ACGT"]].to_numpy() for name, rows in ancestors.groupby("node")}
    for name, row in zip(tree.taxa, alignment.symbols, strict=True):
        vectors[name] = (row[:, None] == list(b"ACGT")).astype(float)
    assert set(vectors) == set(node_names(tree))
    for edge in edges.itertuples():
        distance = np.abs(vectors[edge.node] - vectors[edge.parent]).sum(axis=1) / 2
        assert -0.75 * np.log1p(-distance / 0.75).sum() == pytest.approx(edge.length_jc, abs=1e-3)
    totals = edges[["length_jc", "length_stat"]].sum().tolist()
    assert totals == pytest.approx([parsimony.jc(tree).length, parsimony.stat(tree)], abs=1e-3)


def test_a_node_that_joins_every_state_has_no_jc_length():
    parsimony = ProbabilityParsimony(Characters.of(aligned(A="A", B="C", C="G", D="T")))
    assert parsimony.jc(parse_tree("(A,B,C,D);")).length == np.inf
    assert np.isfinite(parsimony.jc(parse_tree("(A,B,(C,D));")).length)
