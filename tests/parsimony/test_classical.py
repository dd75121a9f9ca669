import re

import numpy as np
import pytest

from benchmarks.programs import rscript
from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.errors import UserError
from phylowf.parsimony.addition import stepwise_tree
from phylowf.parsimony.branch_and_bound import branch_and_bound
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.costs import cost_matrix
from phylowf.parsimony.fitch import Bits
from phylowf.parsimony.fitch_search import FitchScorer, fitch_search, shortest_trees
from phylowf.parsimony.sankoff import Sankoff
from phylowf.parsimony.stage import classical
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.enumeration import all_topologies, random_topology
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.newick import parse_tree, topology
from tests.examples import aligned, random_alignment, shipped, with_polytomies
from tests.naive.parsimony import cheapest_histories

COSTS = {"transition": 2, "transversion": 5}


def members(mask):
    return {state for state in range(21) if int(mask) >> state & 1}


def naive_sites(characters, tree, costs):
    columns = characters.patterns.masks.T
    return [cheapest_histories(tree.parents, [*map(members, c)], costs.tolist()) for c in columns]


@pytest.mark.parametrize(
    ("taxa", "symbols", "alphabet", "gap_is_state"),
    [(6, "AACGT", DNA, False), (5, "ACGTRN?-", DNA, True), (4, "ADNWYB-", PROTEIN, False)],
    ids=["plain", "gaps", "protein"],
)
def test_fitch_equals_enumeration(random, taxa, symbols, alphabet, gap_is_state):
    characters = Characters.of(random_alignment(random, taxa, 80, symbols, alphabet), gap_is_state)
    tree = random_topology(characters.taxa, random)
    sites = naive_sites(characters, tree, 1 - np.eye(len(characters.states)))
    expected = [cost for cost, _ in sites] @ characters.patterns.weights
    assert Bits.of(characters).length(tree) == expected


@pytest.mark.parametrize("seed", range(5))
def test_sankoff_and_its_ancestors_equal_enumeration(seed, random):
    characters = Characters.of(random_alignment(random, 6, 25, "ACGTYN"))
    tree, half = with_polytomies(characters.taxa, random), np.triu(random.integers(3, 7, (4, 4)), 1)
    sankoff = Sankoff(characters, (half + half.T).astype(float))
    costs, states = zip(*naive_sites(characters, tree, sankoff.costs), strict=True)
    assert sankoff.pattern_lengths(tree).tolist() == list(costs)
    assert [[*map(members, c)] for c in sankoff.ancestral_states(tree)[6:].T] == list(states)


@pytest.mark.parametrize("moves", ["nni", "spr", "tbr"])
def test_moves_are_scored_as_their_trees_are(random, moves):
    characters = Characters.of(random_alignment(random, 9, 1500, "ACGTR-"))
    bits, slow = Bits.of(characters), Sankoff.unweighted(characters)
    tree, scorer = fitch_search(characters, 1).tree, FitchScorer(bits, moves)
    everything = [move.applied_to(tree) for move in scorer.moves_within(tree, 10_000)]
    lengths = [slow.length(other) for other in everything]
    assert lengths == sorted(lengths) == [bits.length(other) for other in everything]
    assert set(everything) >= {other for _, other in nni_neighbours(tree)}
    if moves != "tbr":
        assert len(set(everything) - {tree}) == {"nni": 12, "spr": 132}[moves]


@pytest.mark.parametrize("symbols", ["AC", "AAAAACGT", "ACGTRYN"])
@pytest.mark.parametrize("sites", [6, 40, 700])
def test_branch_and_bound_finds_every_shortest_tree(random, sites, symbols):
    bits = Bits.of(Characters.of(random_alignment(random, 7, sites, symbols)))
    lengths = {tree: bits.length(tree) for tree in all_topologies(bits.taxa)}
    least = min(lengths.values())
    found = branch_and_bound(bits, bits.length(stepwise_tree(bits, np.arange(7))), 945)
    assert sorted(map(topology, found)) == sorted(
        topology(tree) for tree, length in lengths.items() if length == least
    )


def test_known_lengths_of_the_laurasiatherians(data_dir, dataset):
    alignment = dataset("laurasiatherian")
    assert fitch_search(Characters.of(alignment), seed=1).length == 9713
    names = re.findall(r">(\S+)", (data_dir / "laurasiatherian/alignment.fasta").read_text())
    first = shortest_trees(Characters.of(alignment.without(names[12:])), seed=1)
    assert (first.length, first.is_proven) == (3185, True)


def test_lengths_agree_with_phangorn(installed, tmp_path):
    installed("Rscript")
    alignment, costs = shipped("rrna_5s"), cost_matrix(COSTS, "ACGT")
    summary = classical(Characters.of(alignment), seed=1, costs=costs).summary
    code = f"""
        costs <- matrix(c({",".join(map(str, costs.ravel()))}), 4)
        cat(fitch(read.tree(text = "{summary["tree"][0]}"), phyDat(dna)),
            sankoff(read.tree(text = "{summary["tree"][1]}"), phyDat(dna), cost = costs))"""
    assert summary["length"].tolist() == rscript(tmp_path, alignment, code)
    assert summary["length"][0] == 225
    assert summary["length"][1] <= 756


def test_the_lectures_sankoff_example():
    sankoff = Sankoff(Characters.of(aligned(C="C", G="G", T="T")), cost_matrix(COSTS, "ACGT"))
    (below,) = sankoff.subtree_costs(parse_tree("((C,T),G);"))
    assert below[-1, :, 0].tolist() == [9, 7, 7, 7]


def test_the_root_does_not_matter_and_a_star_is_longer():
    fitch = Sankoff.unweighted(Characters.of(aligned(A="A", B="A", C="C", D="C")))
    trees = "(A,B,(C,D));", "((A,B),(C,D));", "(A,(B,(C,D)));", "(A,B,C,D);"
    assert [fitch.length(parse_tree(text)) for text in trees] == [1, 1, 1, 2]


def test_ties_their_consensus_and_support(random):
    found = classical(Characters.of(aligned(A="A", B="A", C="C", D="C", E="C")), seed=1)
    assert (len(found.trees), topology(found.consensus)) == (3, "(A,B,(C,D,E));")
    tree = random_tree(8, random)
    found = classical(Characters.of(evolve(tree, 4000, random)), seed=1, replicates=20)
    assert found.trees == [tree]
    assert list(found.support.values()) == [1] * 5


def test_cost_tables(file):
    text = ";a;c;g;u\r\nA;0;5;2;5\r\nC;5;0;5;2\r\nG;2;5;0;5\r\nU;5;2;5;0\r\n"
    assert (cost_matrix(file(text), "ACGT") == cost_matrix(COSTS, "ACGT")).all()
    with pytest.raises(UserError, match="the cost of A to C is 4"):
        cost_matrix(file(text.replace("0;5;2;5", "0;4;2;5")), "ACGT")
    with pytest.raises(UserError, match="no cost for A to -"):
        cost_matrix(file(text), "ACGT-")
