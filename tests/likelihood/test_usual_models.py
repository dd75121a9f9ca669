"""The user's own usual model: its name, and its likelihood beside IQ-TREE's."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.programs import iqtree, iqtree_log_likelihood
from phylowf.alignment.alphabet import PROTEIN
from phylowf.alignment.read import write_fasta
from phylowf.errors import UserError
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import starting_tree
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.models import Model, model_named
from phylowf.tree.newick import write_tree
from tests.likelihood.verdicts import judged


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("gtr+g", "GTR+G"),
        ("GTR+FO+G4m", "GTR+G"),
        ("GTR{1/2/1/1/2/1}+FC+I{0.2}+G4m{0.5}", "GTR+F+I+G4"),
        ("K80+G4", "K2P+G4"),
        ("TN93+F+R3", "TN+F+R3"),
        ("LG+G4", "LG+G4"),
        ("LG+C20+F+G4", "LG+C20+F+G4"),
        ("Q.YEAST+I+R5+D+H", "Q.yeast+FO+I+R5+H+D"),
        ("recoded:GTR+G+D", "recoded:GTR+G+D"),
    ],
)
def test_a_name_is_read_as_other_programs_write_it_and_reads_back(written, name):
    model = model_named(written)
    assert model.name == name
    assert model_named(name) == model == Model.from_json(model.to_json())


@pytest.mark.parametrize("name", ["GTR+ASC", "GTR+G+R3", "GTR+G1", "HKY+C20", "LG4X", "BH+R3"])
def test_what_cannot_be_honoured_is_refused(name):
    with pytest.raises(UserError, match="there is no model"):
        model_named(name)


def both_fits(folder, alignment, data, model, *options):
    tree = starting_tree(data.alignment, 0, seed=1)
    write_tree(folder / "tree.nwk", tree.with_lengths(None))
    iqtree(folder, alignment, "-te", "tree.nwk", "-me", 0.0001, *options)
    return fit_tree(model, data, tree).log_likelihood, iqtree_log_likelihood(folder)


DNA_MODELS = (
    "JC K2P+I HKY+F+G4 TNe+G6 K3Pu+F+I TPM2u+F TPM3+FQ+G4 TIM+F TIM2+F+I+G4 TIM3e+R2 TVM+FO+R3"
)
PROTEIN_MODELS = "LG+G4 WAG+F+I+G4 Q.pfam+R3 mtInv+F+G4 Dayhoff+G4 mtZOA+C10+F+G4 JTT+C10+G4"


@pytest.mark.parametrize("name", [*DNA_MODELS.split(), *PROTEIN_MODELS.split()])
def test_the_maximum_is_iqtrees(dataset, installed, tmp_path, name):
    installed("iqtree2")
    model = model_named(name)
    alignment = dataset("mito8" if model.is_for_protein else "hominoid_nd5").at(np.arange(300, 900))
    options = "-m", name, *["-mwopt"] * bool(model.profiles)
    ours, theirs = both_fits(tmp_path, alignment, Data.of(alignment), model, *options)
    # Its optimiser stops short where there are weights or free rates.
    assert -0.05 < ours - theirs < (1.0 if model.profiles or "+R" in name else 0.1)


def test_loci_with_models_of_their_own_have_iqtrees_maximum(dataset, installed, tmp_path):
    installed("iqtree2")
    alignment, names = dataset("hominoid_nd5"), {"a": "HKY+F+G4", "b": "TNe+I", "c": "TIM2+F+R2"}
    data = Data.of(alignment, strata={name: np.arange(n, 1809, 3) for n, name in enumerate(names)})
    sets = "".join(f"charset {name} = {n}-1809\\3;\n" for n, name in enumerate(names, 1))
    models = ", ".join(f"{model}:{name}" for name, model in names.items())
    (tmp_path / "p.nex").write_text(f"#nexus\nbegin sets;\n{sets}charpartition m = {models};\nend;")
    usual, *richer = candidates(alignment, data, by_stratum=names)
    ours, theirs = both_fits(tmp_path, alignment, data, usual, "-p", "p.nex")
    assert -0.05 < ours - theirs < 0.5
    assert richer[0].for_stratum("b").exchangeabilities == "TN"


@pytest.fixture
def mixed(dataset):
    """The first 600 columns are DNA."""
    proteins = dataset("mito8").at(np.arange(300))
    proteins = proteins.without(proteins.taxa[7:])
    symbols = np.hstack([dataset("hominoid_nd5").symbols[:, :600], proteins.symbols])
    return replace(proteins, symbols=symbols).with_alphabets(np.arange(900) >= 600)


def test_dna_beside_protein_has_iqtrees_maximum(mixed, installed, tmp_path):
    data, tree = Data.of(mixed), starting_tree(Data.of(mixed).alignment, 0, seed=1)
    for name, (_, own) in zip(("dna", "protein"), mixed.by_alphabet(), strict=True):
        write_fasta(tmp_path / f"{name}.fasta", own)
    (tmp_path / "p.nex").write_text(
        "#nexus\nbegin sets;\ncharset a = dna.fasta: *;\ncharset b = protein.fasta: *;\n"
        "charpartition m = GTR+F+G4:a, LG+F+G4:b;\nend;"
    )
    write_tree(tmp_path / "tree.nwk", tree.with_lengths(None))
    command = [installed("iqtree2"), "-Q", "p.nex", "-te", "tree.nwk", "-me", "0.0001"]
    command += ["--seed", "1", "--prefix", "out"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    ours = fit_tree(model_named("LG+F+G4"), data, tree).log_likelihood
    assert ours == pytest.approx(iqtree_log_likelihood(tmp_path), abs=0.1)


@pytest.mark.whole_stage
def test_dna_beside_protein_gets_every_challenge(mixed):
    found = judged(mixed, searches=1)
    assert [part.states for part in Data.of(mixed).parts] == ["ACGT", PROTEIN.states]
    assert found.fits["reversible"].model.is_for_protein
    assert found.tables["clades"]["support_recoded"].notna().all()
