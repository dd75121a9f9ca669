"""Files in the formats that RAxML-NG's source code writes, read as settings."""

import pytest

from phylowf.alignment.partitions import parse_layout
from phylowf.alignment.read import write_fasta
from phylowf.audit.dataset import audit_of
from phylowf.audit.models import nearest_model
from phylowf.errors import UserError
from tests.runs import simulated

LOG = """
RAxML-NG v. 1.2.2 released on 30.04.2024 by The Exelixis Lab.

raxml-ng --all --msa /cluster/data/d.fa --model p.txt --prefix x

Analysis options:
  run mode: ML tree search + bootstrapping (Felsenstein Bootstrap)
  outgroup taxa: t1,t2
  branch lengths: unlinked (ML estimate, algorithm: NR-FAST)

[00:00:00] Reading alignment from file: /cluster/data/d.fa
[00:00:00] Loaded alignment with 5 taxa and 300 sites

Final LogLikelihood: -1234.567890
"""
TREE = "((t1:0.1,t2:0.1){}:0.1,(t3:0.1,t4:0.1){}:0.1,t5:0.1);\n"
GTR = "GTR{1.1/2.2/0.9/0.8/4.1/1.0}+FU{0.2/0.3/0.2/0.3}+IU{0.1}+G4m{0.5}"


@pytest.fixture
def prefix(file, tmp_path):
    write_fasta(tmp_path / "data/d.fa", simulated(5, 300))
    file(LOG, "x.raxml.log")
    file(TREE.format("", ""), "x.raxml.bestTree")
    file(f"{GTR}, noname = 1-300\n", "x.raxml.bestModel")
    return tmp_path / "x"


def test_one_model_and_no_support(prefix):
    audit = audit_of(prefix)
    assert audit.settings == {
        "alignment": str(prefix.parent / "data/d.fa"),
        "alphabet": "dna",
        "models": ["GTR+FO+I+G4", "auto"],
        "split": "none",
        "outgroup": ["t1", "t2"],
    }
    assert audit.files == {"usual_tree": (".nwk", TREE.format("", ""))}
    assert audit.summary.startswith("RAxML-NG 1.2.2 analysed 5 taxa and 300 sites")
    assert audit.summary.endswith("with no support. Its log-likelihood is -1234.568.")
    assert audit.notes == []


def test_partitions_with_their_own_rates(prefix, file):
    lines = f"{GTR}+BU{{0.6}}, early = 1-300/3,2-300/3\nHKY{{1/4}}+FC+BU{{1.8}}, late = 3-300\\3\n"
    audit = audit_of(file(lines, "x.raxml.bestModel"))
    assert audit.settings["locus_models"] == {"early": "GTR+FO+I+G4", "late": "HKY+FC"}
    late = parse_layout(audit.files["partitions"][1], 300).loci["late"]
    assert late.tolist() == list(range(2, 300, 3))
    assert "had unlinked branch lengths" in audit.notes[0]


@pytest.mark.parametrize(
    ("ending", "written", "read"),
    [("support", (100, 1), (100, 1)), ("supportTBE", ("1.000000", "0.625000"), (100, 62.5))],
)
def test_support_is_in_percent(prefix, file, ending, written, read):
    file(TREE.format(*written), f"x.raxml.{ending}")
    assert audit_of(prefix).files["usual_tree"][1] == TREE.format(*read)


def test_a_binary_alignment_leads_to_its_text(prefix, file):
    file(LOG, "parsed.raxml.log")
    file("[00:00:00] Loading binary alignment from file: parsed.raxml.rba\n", "x.raxml.log")
    assert audit_of(prefix).settings["alignment"] == str(prefix.parent / "data/d.fa")


def test_other_data_and_other_taxa_are_refused(prefix, file):
    file(TREE.format("", "").replace("t5", "stranger"), "x.raxml.bestTree")
    with pytest.raises(UserError, match="it lacks stranger"):
        audit_of(prefix)
    file("MULTI5_MK+M{01234}, noname = 1-300\n", "x.raxml.bestModel")
    with pytest.raises(UserError, match="no model of DNA or protein"):
        audit_of(prefix)


@pytest.mark.parametrize(
    ("written", "is_protein", "nearest", "lost"),
    [
        ("TIM2+F+I+I+R3", False, "TIM2+F+I+R3", []),
        ("LG+FU+G4", True, "LG+G4", []),
        ("LG+C50+F+G4", True, "LG+C60+F+G4", ["+C50"]),
        ("C20+G4", True, "LG+C20+G4", ["Poisson"]),
        ("GTR+FO+G4a", False, "GTR+FO+G4", ["+G4a"]),
        ("GTR+FO*H4", False, "GTR+FO+R4", ["*H4"]),
        ("GTR+F+E", False, "GTR+F", ["+E"]),
        ("MIX{JC,HKY{2}+F}+G4", False, "GTR+G4", ["MIX"]),
        ("LG4X", True, "LG+G4", ["LG4X"]),
        ("UNREST+FO+G4", False, "GTR+FO+G4", ["UNREST"]),
    ],
)
def test_what_cannot_be_honoured_is_named(written, is_protein, nearest, lost):
    assert nearest_model(written, is_protein) == (nearest, lost)
