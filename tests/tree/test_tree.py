import re
from itertools import combinations, product

import numpy as np
import pytest

from phylowf.errors import UserError
from phylowf.studies.sequences import numbered_taxa, random_tree
from phylowf.tree.compare import moved_clades, robinson_foulds, strict_consensus, support
from phylowf.tree.enumeration import all_topologies, random_topology, topology_count
from phylowf.tree.labels import node_names
from phylowf.tree.moves import Move, nni_neighbours, regrafted, resolved
from phylowf.tree.newick import (
    newick,
    parse_tree,
    read_result_support,
    read_trees,
    topology,
    write_tree,
)
from phylowf.tree.rooting import distances_to_tips, edge_between, midpoint, rooted_on
from tests.examples import ODD_NAMES, with_polytomies

ABCD = tuple("ABCD")


@pytest.mark.parametrize(("taxa", "count"), [(3, 1), (4, 3), (5, 15), (7, 945)])
def test_every_topology_once_however_the_work_is_divided(taxa, count):
    trees = [tree for first in range(4) for tree in all_topologies(numbered_taxa(taxa), first, 4)]
    assert len(trees) == len(set(trees)) == topology_count(taxa) == count
    assert all(tree.is_resolved for tree in trees)


@pytest.mark.parametrize("seed", range(5))
def test_newick_keeps_names_and_lengths(seed, random):
    tree = with_polytomies(tuple(sorted(ODD_NAMES)), random)
    tree = tree.with_lengths(random.random(tree.root))
    again = parse_tree(newick(tree))
    assert again == tree
    assert again.lengths == pytest.approx(tree.lengths)


@pytest.mark.parametrize("seed", range(5))
def test_rerooting_keeps_the_paths_and_the_spelling(seed, random):
    tree = random_tree(9, random)
    for other in (tree.beside(5), rooted_on(tree, int(random.integers(tree.root)))):
        assert topology(other) == topology(tree)
        assert other.path_lengths() == pytest.approx(tree.path_lengths())


def test_trees_as_other_programs_write_them(file):
    text = "((A:1,B:2)95:0.1,(C,D)[&x=1]0.7/88);\r\n[&R] ((D,C),(B,A));\r\n(A,C,\r\n(B,D))"
    assert [topology(t) for t in read_trees(file(text), ABCD)] == ["(A,B,(C,D));", "(A,(B,D),C);"]
    assert parse_tree("(A: 0.1,B: 1E-4,C: -0.2);").lengths.tolist() == [0.1, 1e-4, -0.2]
    nexus = "#NEXUS\nbegin trees; translate 1 A, 2 B, 3 C, 4 D; tree t = ((1,3),2,4); end;"
    assert read_trees(file(nexus), ABCD) == [parse_tree("((A,C),B,D);")]


MARKED_TREES = [
    "4 1\n(A,B,(C,D));\n\n// end of file\nA note, (with brackets).",
    "(A #1,B#2,(C,D) $1);",
    "(A{Test}:1,B:1 #1,(C,D){Test}:1 #0.5);",
    "(A,B,(C,D)'B(0.1,0.2)');",
    "(A first sample,B,(_R_C,D));",
    "#NEXUS\nbegin trees; utree * 'a = b' = [&U] (A,B,(C,D)); end;",
    "#NEXUS\nbegin taxa; taxlabels C A D B; end; begin trees; tree t = (2,4,(1,3)); end;",
    "#NEXUS\nbegin trees; translate 1 A, 2 B, 3 C; tree t = (1,2,(3,D)); end;"
    "begin trees; translate 1 A, 2 C, 3 B; tree t = (1,3,(2,D)); end;",
    "#NEXUS\nbegin data; format gap=.; matrix A . ; end; begin trees; tree t=(A,B,(C,D)); end;",
]


@pytest.mark.parametrize("text", MARKED_TREES)
def test_other_programs_marks_are_no_part_of_the_tree(file, text):
    assert [topology(tree) for tree in read_trees(file(text), ABCD)] == ["(A,B,(C,D));"]


def test_names_that_look_like_marks_survive():
    tree = parse_tree("('a #1','b{x}',('[c]','-d'));")
    assert tree.taxa == ("-d", "[c]", "a #1", "b{x}")
    assert parse_tree(newick(tree)) == tree


def test_excluded_taxa_are_pruned_and_underscores_match_spaces(file):
    (tree,) = read_trees(file("((A,(X,B)),C,D_d);"), ("A", "B", "C", "D d"), excluded=["X"])
    assert topology(tree) == "(A,B,(C,'D d'));"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(Homo,Pan,(Gorila,Pongo));", "alignment lacks 'Gorila' (did you mean 'Gorilla'?)"),
        ("(Homo,Pan,Pongo);", "the tree lacks 'Gorilla'"),
        ("(Homo,Pan,(Pan,Gorilla,Pongo));", "occurs twice"),
        ("(Homo,Pan,(Gorilla,Pongo);", "line 1"),
        ("(Homo,Pan,(Gorilla,Pongo));" * 1001, "more than 1,000 trees"),
        ("(" * 20_000 + "Homo" + ")" * 20_000 + ";", "levels deep"),
    ],
    ids=range(6),
)
def test_bad_trees(file, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read_trees(file(text), ("Gorilla", "Homo", "Pan", "Pongo"))


def test_interchanges_are_the_trees_one_split_away(random):
    tree = random_topology(numbered_taxa(7), random)
    expected = {other for other in all_topologies(tree.taxa) if robinson_foulds(tree, other) == 2}
    assert {neighbour for _, neighbour in nni_neighbours(tree)} == expected


def test_regrafts_number_as_allen_and_steel_count_them(random):
    tree = random_topology(numbered_taxa(8), random)
    sides = [side for clade in tree.clades[:-1] for side in (clade, clade ^ tree.everything)]
    moves = (Move(a, b & ~a) for a in sides for b in sides if 0 != b & ~a != tree.everything ^ a)
    assert len({move.applied_to(tree) for move in moves} - {tree}) == 2 * (8 - 3) * (2 * 8 - 7)


@pytest.mark.parametrize("seed", range(5))
def test_resolving_keeps_every_split(seed, random):
    tree = with_polytomies(numbered_taxa(9), random)
    assert resolved(tree).is_resolved
    assert resolved(tree).splits >= tree.splits


def test_consensus_and_support(tmp_path):
    first, second = parse_tree("((A,B),C,(D,E));"), parse_tree("((A,B),D,(C,E));")
    assert topology(strict_consensus([first, second])) == "(A,B,(C,D,E));"
    write_tree(tmp_path / "tree.nwk", first, support(first, [first, second]))
    assert read_result_support(tmp_path / "tree.nwk") == {0b11100: "100", 0b11000: "50"}


@pytest.mark.parametrize("seed", range(5))
def test_the_midpoint_halves_the_longest_path(seed, random):
    tree = random_tree(10, random)
    reach = distances_to_tips(rooted_on(tree, *midpoint(tree)))[-1]
    assert reach.max() == pytest.approx(tree.path_lengths().max() / 2)


def test_an_outgroup_needs_an_edge_of_its_own():
    tree = parse_tree("((A:1,B:1):1,C:1,(D:1,E:1):1);")
    parted = {pair for pair in combinations("ABCDE", 2) if edge_between(tree, pair) is not None}
    assert parted == {("A", "B"), ("D", "E")}


def test_inner_nodes_never_take_a_taxons_name():
    names = node_names(parse_tree("(node1,node2,(C,D));"))
    assert len(np.unique(names)) == 6


@pytest.mark.parametrize("text", ["(a,(b,(c,d)));", "(b,(a,(c,d)));", "(d,(c,(a,b)));"])
def test_a_root_on_a_tips_edge_adds_no_split(text):
    assert parse_tree(text) == parse_tree("(a,b,(c,d));")


def test_a_regraft_in_place_gives_the_tree_that_is_built_anew(random):
    anchor, tried = 4, 0
    tree = random_topology(numbered_taxa(9), random).beside(anchor)
    sides = [side for clade in tree.clades[:-1] for side in (clade, clade ^ tree.everything)]
    for moved, edge in product(sides, tree.edges):
        move = Move(moved, tree.clades[edge] & ~moved)
        expected = move.target and move.applied_to(tree)
        if expected and expected != tree:
            found, tried = regrafted(tree, move, anchor), tried + 1
            assert found.clades == expected.beside(anchor).clades
            assert found.splits == expected.splits
    assert tried >= 2 * (9 - 3) * (2 * 9 - 7)  # the number of neighbours


def test_one_far_move_is_told_as_one():
    before = parse_tree("(((a,(x,y)),b),c,(d,(e,(f,g))));")
    after = parse_tree("((a,b),c,(d,(e,(f,(g,(x,y))))));")
    assert [before.names(clade) for clade in moved_clades(before, after)] == [["x", "y"]]
