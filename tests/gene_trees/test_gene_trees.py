import subprocess

import pandas as pd
import pytest

from phylowf.alignment.patterns import Patterns
from phylowf.alignment.read import write_fasta
from phylowf.gene_trees.concordance import Concordance, GeneTreeSet, site_concordance
from phylowf.gene_trees.loci import gene_trees
from phylowf.likelihood.models import GTR_G
from phylowf.studies.sequences import evolve, numbered_taxa
from phylowf.tree.enumeration import random_topology
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.newick import newick, parse_tree, parse_trees
from tests.examples import aligned


def test_concordance_is_iqtrees(installed, random, tmp_path):
    tree, genes = random_topology(numbered_taxa(12), random), []
    for _ in range(40):
        gene = tree
        for _ in range(random.integers(5)):
            gene = random.choice([neighbour for _, neighbour in nni_neighbours(gene)])
        absent = list(random.choice(tree.taxa, random.integers(6), replace=False))
        genes += parse_trees(newick(gene), tuple(t for t in tree.taxa if t not in absent), absent)
    (tmp_path / "tree").write_text(newick(tree))
    (tmp_path / "genes").write_text("\n".join(newick(gene.beside(0)) for gene in genes))
    command = [installed("iqtree2"), "-t", "tree", "--gcf", "genes", "--prefix", "out"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    table = pd.read_csv(tmp_path / "out.cf.stat", sep="\t", comment="#")
    rows = table[["gCF_N", "gN", "gDF1_N", "gDF2_N"]].to_numpy().tolist()
    theirs = [(own, decisive, max(others), min(others)) for own, decisive, *others in rows]
    known = GeneTreeSet(genes, tree.taxa)
    assert sorted(known.concordance(tree, split) for split in tree.splits) == sorted(theirs)


def test_site_concordance_is_iqtrees(installed, random, tmp_path):
    tree = parse_tree("(a:0.2,b:0.1,(c:0.2,d:0.3):0.03);")
    write_fasta(tmp_path / "in.fasta", alignment := evolve(tree, 2000, random))
    (tmp_path / "tree").write_text(newick(tree))
    command = [installed("iqtree2"), "-t", "tree", "-s", "in.fasta", "--scf", "10", "--prefix", "o"]
    subprocess.run([*command, "--seed", "1"], cwd=tmp_path, check=True, capture_output=True)
    (theirs,) = pd.read_csv(tmp_path / "o.cf.stat", sep="\t", comment="#")["sCF"]
    ours = site_concordance(tree, *tree.splits, Patterns.of(alignment.masks()), random)
    assert ours == pytest.approx(theirs, abs=0.06)


def test_the_other_resolutions_are_compared_by_binomial_tests():
    assert Concordance(10, 22, 10, 2).p_equal == pytest.approx(2 * (1 + 12 + 66) / 2**12)
    assert Concordance(10, 22, 6, 6).p_equal == 1
    assert Concordance(2, 12, 10, 0).is_contradicted
    assert not Concordance(5, 12, 7, 0).is_contradicted


def test_drift_mends_a_short_locus_that_misleads_the_usual_model(random):
    true = parse_tree("('a 1':0.4,b:0.25,(c:0.4,d:0.25):0.08);")
    locus = evolve(true, 1500, random, gc_by_edge=[0.9, 0.25, 0.9, 0.25, 0.5], kappa=2)
    found = gene_trees("g", locus, GTR_G)
    usual, recommended = (parse_tree(text) for text in (found.usual, found.recommended))
    assert found.model == "GTR+G+D"
    assert recommended.taxa[0] == "a_1"
    assert usual.splits != recommended.splits == true.splits


def test_a_locus_without_a_tree_says_why():
    few = aligned(a="ACGT", b="ACGA", c="ACTT", d="----")
    constant = aligned(a="ACGT", b="ACGA", c="ACTT", d="ACGT")
    assert gene_trees("g", few, GTR_G)[1:] == (
        3,
        4,
        None,
        None,
        "no tree: fewer than 4 taxa have data",
        "",
        "",
    )
    assert "no site has two states" in gene_trees("g", constant, GTR_G).note
