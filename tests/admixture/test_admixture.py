from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from phylowf.admixture.elimination import is_feasible
from phylowf.admixture.mixtures import Mixture
from phylowf.admixture.properties import Properties, chance_levels, with_mixture
from phylowf.admixture.propositions import Case, cases, first_join
from phylowf.admixture.stage import admixture_tables
from phylowf.admixture.ties import every_course, over_ties
from phylowf.distance.joining import Joins
from phylowf.distance.matrix import read_matrix
from phylowf.studies.sequences import numbered_taxa
from phylowf.tree.enumeration import all_topologies

# The other taxa's upper triangle, the fraction, which properties hold, and the paths' lengths and
# numbers of edges.
MATRICES = [
    ("4 2 2 6 6 2", 1 / 4, "++++", "4 3 1", [3, 3, 2]),
    ("5 4 5 3 2 3", 1 / 4, "++-+", "71/16 73/16 5/4", [4, 4, 2]),
    ("4 3 4 3 2 3", 1 / 4, "++-+", "43/12 43/12 1", [4, 4, 2]),
    ("1 4 5 1 1 8", 1 / 4, "-++-", "7/8 23/32 -31/32", [3, 3, 4]),
    ("4 1 4 1 2 1 1 1 4 2", 1 / 4, "-+++", "283/96 89/32 7/6", [4, 4, 4]),
    ("11 4 2 1 4 4 1 3 4 4 10 11 8 12 8", 1 / 2, "--++", "329/80 33/10 45/16", [4, 4, 4]),
    ("9 1 9 7 1 2 5 5 9 9 6 9 5 3 2", 1 / 2, "+++-", "1363/192 1361/192 105/32", [5, 6, 3]),
    ("2 2 1 1 1 1 1 2 1 2 2 1 2 2 1", 1 / 4, "-+--", "277/192 575/384 61/128", [5, 6, 3]),
    ("1 1 1 2 2 4", 1 / 2, "-++-", "2/3 1/6 1/2", [3, 4, 3]),
]


def mixed(triangle, fraction):
    return with_mixture(squareform(np.array(triangle.split(), float)), fraction)


@pytest.mark.parametrize(("triangle", "fraction", "holds", "lengths", "edges"), MATRICES)
def test_the_nine_matrices(triangle, fraction, holds, lengths, edges):
    matrix = mixed(triangle, fraction)
    joins = Joins.of(matrix[None])
    found = Properties.of(joins, matrix.max(), 0, 1, len(matrix) - 1)
    assert "".join("-+"[int(values[0])] for values in found[:4]) == holds
    assert found.distances[:, 0] == pytest.approx([float(Fraction(x)) for x in lengths.split()])
    assert found.edges[:, 0].tolist() == edges
    assert joins.tied[0] == (triangle == MATRICES[-1][0])


def test_tied_choices_are_all_followed():
    matrix = mixed(*MATRICES[-1][:2])
    answers = over_ties(every_course(matrix), matrix.max(), 0, 1, 4)
    assert answers["antecedence"] == answers["intermediate_path"] == "sometimes"
    assert answers["antecedence_lenient"] == "always"


@pytest.mark.parametrize("taxa", [4, 5, 6, 7])
def test_the_chance_level_equals_enumeration(taxa):
    trees = list(all_topologies(numbered_taxa(taxa)))
    paths = [tree.with_lengths(np.ones(tree.root)).path_lengths() for tree in trees]
    passing = sum(int(max(p[0, 2], p[1, 2]) <= p[0, 1]) for p in paths)
    assert chance_levels(taxa)["intermediate_path"] == Fraction(passing, len(trees))


def test_the_propositions_are_proved():
    assert [case.is_proved for case in cases()] == [True] * 8
    assert not any(is_feasible(case.system, a) for case in cases() for a in (0.1, 0.5, 0.8))


@pytest.mark.parametrize("pair", [(1, 3), (1, 4), (1, 5), (2, 3), (2, 4), (2, 5), (3, 4)])
def test_a_false_proposition_is_not_proved(pair):
    system = first_join(pair)
    assert is_feasible(system, 0.3)
    assert not any(Case(0, "", system, (v,)).is_proved for v in combinations(range(1, 5), 2))


def test_the_fraction_and_the_score():
    matrix = mixed(*MATRICES[0][:2])
    assert Mixture.of(matrix, 4, 0, 1)[:3] == pytest.approx((0, 1 / 4, 0))
    shifted = matrix - 0.5 * np.logical_xor.outer(*[np.arange(5) == 4] * 2)
    assert Mixture.of(shifted, 4, 0, 1, intercept=True)[:3] == pytest.approx((-0.5, 1 / 4, 0))
    matrix[4, 2] = matrix[2, 4] = matrix[4, 2] + 1
    assert Mixture.of(matrix, 4, 0, 1)[1:3] == pytest.approx((3 / 16, np.sqrt(3) / 16))


def test_human_populations(data_dir):
    matrix = read_matrix(data_dir / "hgdp_microsat/distances_unbiased.phy")
    scanned = admixture_tables(matrix, "given", {})["triples"]
    assert {"Uygur", "Hazara"} <= set(scanned["taxon"][:10])
    assert not scanned.set_index("taxon").at["Melanesian", "flagged"]
    named = dict.fromkeys(["Uygur", "Hazara", "Melanesian"], ("French", "Han"))
    triples = admixture_tables(matrix, "given", named)["triples"].set_index("taxon")
    assert triples["flagged"].to_dict() == {"Uygur": True, "Hazara": True, "Melanesian": False}
    assert (triples["f3"][:2] < 0).all()
    assert triples["alpha"][:2].between(0.4, 0.6).all()
