import numpy as np
import pytest

from benchmarks.programs import rscript
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.distance.joining import neighbor_joining
from phylowf.distance.measures import distances, measures_for
from phylowf.distance.stage import alignment_stage
from phylowf.tree.newick import read_result_tree
from tests.examples import aligned

APE = {"p": "raw", "jc": "JC69", "k80": "K80", "f84": "F84"}


@pytest.mark.parametrize("name", ["laurasiatherian", "turtle_chiari2012"])
def test_distances_and_nj_agree_with_ape(dataset, installed, tmp_path, name):
    installed("Rscript")
    alignment = dataset(name)
    code = f"""
        for (model in c("{'", "'.join(APE.values())}")) {{
            d <- dist.dna(dna, model, pairwise.deletion = TRUE)
            write.tree(nj(d), paste0(model, ".nwk"), digits = 12)
            cat(d, "")
        }}
        for (model in c("logdet", "paralin")) for (i in 2:nrow(dna)) {{
            pair <- dna[c(1, i), ]
            known <- apply(as.character(pair), 2, function(x) all(x %in% c("a", "c", "g", "t")))
            cat(dist.dna(pair[, known], model), "")
        }}"""
    theirs = rscript(tmp_path, alignment, code)
    ours, upper = distances(alignment, measures_for(DNA)), np.triu_indices(len(alignment.taxa), 1)
    found = [ours[measure].values[upper] for measure in APE]
    found += [ours[measure].values[0, 1:] for measure in ("logdet", "paralinear")]
    assert np.concatenate(found) == pytest.approx(theirs, rel=1e-8)
    for measure, model in APE.items():
        tree, expected = (
            neighbor_joining(ours[measure]),
            read_result_tree(tmp_path / f"{model}.nwk"),
        )
        assert tree == expected
        assert tree.path_lengths() == pytest.approx(expected.path_lengths(), abs=1e-9)


def test_protein_has_twenty_states():
    pair = Alignment.from_records([("a", "ACDEFGHIKLX"), ("b", "ACDEFGHIWWW")], alphabet=PROTEIN)
    found = distances(pair, ["p", "jc", "sites"])
    expected = [0.2, -0.95 * np.log(1 - 0.2 / 0.95), 10]
    assert [matrix.values[0, 1] for matrix in found.values()] == pytest.approx(expected)


def test_identical_sequences_are_exactly_no_distance_apart():
    found = distances(aligned(a="AACGTTTG", b="AACGTTTG"), measures_for(DNA))
    assert [matrix.values[0, 1] for matrix in found.values()] == [0.0] * 6


@pytest.mark.parametrize(
    ("a", "b", "measure", "cause"),
    [
        ("AAAA", "CCCC", "jc", "saturated"),
        ("AC--", "--GT", "p", "no unambiguous site in common"),
        ("ACGT", "CAGT", "logdet", "determinant"),
    ],
)
def test_a_missing_distance_is_named_and_never_replaced(a, b, measure, cause):
    found = alignment_stage(aligned(a=a, b=b, c="ACGT"), replicates=5, seed=1)
    assert np.isnan(found.matrices[measure].values[0, 1])
    assert found.trees[f"nj_{measure}"] is None
    undefined = found.tables["undefined"].set_index(["distance", "taxon1", "taxon2"])
    assert cause in undefined.at[(measure, "a", "b"), "note"]
    trees = found.tables["trees"].set_index(["method", "distance"])
    assert "no distance between a and b" in trees.at[("nj", measure), "note"]
