"""The files that a newcomer tries first get their accepted trees with default settings."""

import numpy as np
import pytest

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.read import read_alignment
from phylowf.alignment.subsets import Subsets
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.division import divide
from phylowf.likelihood.explore import starting_tree
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.models import GTR_G
from phylowf.likelihood.stage import infer
from phylowf.treatments.stage import treat
from phylowf.tree.constraints import named_split
from phylowf.tree.groups import group_names

pytestmark = pytest.mark.whole_stage

LAURASIATHERIANS = "Platypus Wallaroo Opposum Human Baboon Mouse Cow Sheep FinWhale Horse Dog Cat"
# Each file's accepted clades, by how their members' names begin.
ACCEPTED = {
    "brown1982/alignment.fasta": ["Human Chimp", "Human Chimp Gorilla"],
    "dialects/nexus_simple.nex": [
        "Homo Pan", "Homo Pan Gorilla", "Homo Pan Gorilla Pongo", "Homo Pan Gorilla Pongo Hylo",
        "Macaca M_mul", "Macaca M_mul M_fas", "Macaca M_", "Lemur Tarsius", "Lemur Tarsius Saimiri",
    ],
    "dialects/paml_position_numbers.nuc": [
        "human chimp", "human chimp gorilla", "human chimp gorilla orang",
        "human chimp gorilla orang gibbon", "lemur tarsier", "lemur tarsier s",
    ],
    "hominoid_nd5/alignment.fasta": ["Ptro Ppan", "Ptro Ppan Hsap", "Ptro Ppan Hsap Ggor", "Hl Ms"],
    "laurasiatherian/alignment.fasta": [
        "Wallaroo Opposum", "Platypus Wallaroo Opposum", "Human Baboon", "Cow Sheep",
        "Cow Sheep FinWhale", "Dog Cat", "Cow Sheep FinWhale Horse Dog Cat",
    ],
}  # fmt: skip


def default_run(alignment, subsets=None, outgroup=()):
    subsets = subsets or Subsets(alignment.site_count, {})
    division = divide(alignment, subsets, np.arange(alignment.site_count), "auto")
    data = Data.of(alignment, division.parts, outgroup, division.strata, division.framed)
    return infer(alignment, data, candidates(alignment, data, general=False))


def split_of(tree, beginnings):
    names = [name for name in tree.taxa if name.lower().startswith((*beginnings.lower().split(),))]
    return named_split(names, tree.taxa)


def accused(found):
    tree, clades = found.trees["recommended"], found.tables["clades"]
    groups = clades["taxa"][clades["status"].isin(["suspect", "artefact"])]
    return {named_split(group_names(group), tree.taxa) for group in groups}


@pytest.mark.parametrize("file", ACCEPTED)
def test_textbook_data_get_their_accepted_tree(data_dir, file):
    alignment = read_alignment(data_dir / file)
    if file.startswith("laurasiatherian"):
        alignment = alignment.without({*alignment.taxa} - {*LAURASIATHERIANS.split()})
        assert len(alignment.taxa) == 12
    found = default_run(alignment)
    tree = found.trees["recommended"]
    accepted = {split_of(tree, group) for group in ACCEPTED[file]}
    assert accepted <= tree.splits
    assert accepted.isdisjoint(accused(found))
    assert tree.lengths.sum() < 3 * found.trees["reversible"].lengths.sum()


def test_a_model_that_only_mutes_all_sites_leaves_the_yeasts_robust(dataset):
    found = default_run(dataset("yeast_rokas2003"))
    assert found.fits["recommended"].model.profiles
    assert found.tables["clades"]["status"].tolist() == ["robust"] * 5


def test_saturated_fits_have_no_vote(data_dir):
    found = default_run(read_alignment(data_dir / "dialects/phylip_strict_interleaved.phy"))
    assert found.tables["models"]["note"].str.contains("so long").any()
    assert split_of(found.trees["recommended"], "Bovine Mouse") in found.trees["recommended"].splits


def test_the_turtles_amniotes_are_not_accused(dataset):
    alignment = dataset("turtle_chiari2012")
    found = default_run(alignment, Subsets(alignment.site_count, {}, 1), ["protopterus"])
    amniotes = split_of(found.trees["recommended"], "protopterus Xenopus")
    assert amniotes in found.trees["recommended"].splits - accused(found)


@pytest.mark.parametrize(
    ("name", "treatment"),
    [
        ("hominoid_nd5", "ry"),
        ("hominoid_nd5", "ry3"),
        ("mito8", "dayhoff6"),
        ("mito8", "sr4"),
    ],
)
def test_a_file_that_the_user_recoded_fits_as_its_treatment_does(dataset, name, treatment):
    whole = dataset(name).at(np.arange(900))
    subsets = Subsets(900, {}, 1 if name == "hominoid_nd5" else None)
    treated = treat(whole, subsets, np.arange(900), treatment).alignment
    saved, tree = Alignment.from_records(treated.records()), starting_tree(whole, 0, seed=1)
    assert not saved.variable_only
    assert candidates(saved, Data.of(saved))[0] == GTR_G
    expected = fit_tree(GTR_G, Data.of(treated), tree).log_likelihood
    assert fit_tree(GTR_G, Data.of(saved), tree).log_likelihood == pytest.approx(expected, abs=0.02)
