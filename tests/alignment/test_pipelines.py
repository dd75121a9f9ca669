"""Folders of loci, with the headers and the stray files of the pipelines that write them."""

import pytest

from phylowf.alignment.concatenate import read_loci
from phylowf.errors import UserError
from tests.examples import related_sequences

SPECIES = ("Apis_cerana", "Apis_mellifera", "Bombus_sp_2", "Bombus_sp_7", "Vespa_crabro")
BUSCOS = ("1032at7399", "88at7399", "91at7399")
GROUPS = ("OG0000007", "OG0000012", "OG0000031")
# The loci, the ending of their files, and a header from the sample, the locus and a gene's number.
STYLES = {
    "busco with a bar": (BUSCOS, ".faa", "{0}|{1}"),
    "busco with an underscore": (BUSCOS, ".aln.trimmed.fa", "{0}_{1}"),
    "busco with its contig": (BUSCOS, "_aligned.fas", "{1}_{0}|scaffold{2}:10-900|+"),
    "phyluce": (("uce-1", "uce-10", "uce-7"), ".fasta", "{1}_{0} |{1}"),
    "phyluce reversed": (("uce-1", "uce-10", "uce-7"), ".fasta", "_R_{1}_{0}"),
    "hybpiper's supercontigs": (("4471", "4527", "5"), "_supercontig.fasta", "{0}-{1}"),
    "a gene after an at": (("c1", "c2", "c3"), ".fa", "{0}@{2}"),
    "a gene before a bar": (("c1", "c2", "c3"), ".fa", "g{2}|{0}"),
    "orthofinder": (GROUPS, ".fa", "{0}_ENSP{2}"),
    "orthofinder on refseq": (GROUPS, ".fa", "{0}_XP_{2}.1"),
    "orthofinder on trinity": (GROUPS, ".fa", "{0}_TRINITY_DN{2}_c0_g1_i1.p1"),
}


@pytest.fixture
def rows(random):
    """For each of three loci, each species' sequence."""
    loci = (related_sequences(random, len(SPECIES), 40, 0.3) for _ in range(3))
    return [dict(zip(SPECIES, (row for _, row in own.records()), strict=True)) for own in loci]


@pytest.fixture
def folder(file, rows):
    def write(loci=("g1", "g2", "g3"), ending=".fa", header="{0}", replaced=()):
        """Args: replaced: By locus and species, other headers. The first has the sequence."""
        for number, (locus, own) in enumerate(zip(loci, rows, strict=True)):
            text = ""
            for rank, (name, row) in enumerate(own.items()):
                usual = [header.format(name, locus, 100 + 10 * number + rank)]
                for copy, written in enumerate(dict(replaced).get((locus, name), usual)):
                    text = f">{written}\n{row[::-1] if copy else row}\n{text}"
            path = file(text, f"loci/{locus}{ending}")
        return path.parent

    return write


def whole(rows, missing=()):
    return [
        (n, "".join("-" * 40 if (i, n) in missing else own[n] for i, own in enumerate(rows)))
        for n in SPECIES
    ]


@pytest.mark.parametrize("style", STYLES)
def test_headers_join_by_species(folder, rows, style):
    reading = read_loci(folder(*STYLES[style]))
    assert reading.alignment.records() == whole(rows)
    assert "names were taken from the headers" in reading.notes[0]


def test_a_samples_own_name_may_end_as_a_locus_is_called(folder, rows):
    reading = read_loci(folder(("1", "2", "7"), header="{0}_1"))
    assert reading.alignment.taxa == tuple(f"{name}_1" for name in SPECIES)


@pytest.mark.parametrize("header", ["gi|{2}|ref|NM_{2}.1|", "contig{2}:1-900"])
def test_headers_without_a_sample_are_refused(folder, header):
    with pytest.raises(UserError, match="do not join"):
        read_loci(folder(header=header))


def test_orthofinders_own_files_give_the_species(folder, file, rows):
    copies = {(GROUPS[1], SPECIES[0]): ["Apis_cerana_a_b", "Apis_cerana_a_c"]}
    path = folder(GROUPS, header="{0}_a_{2}", replaced=copies)
    file("".join(f">{name}\nMK\n" for name in SPECIES), "loci/SpeciesTreeAlignment.fa")
    file("".join(f">{n}_a_{k}\nACGT\n" for n in SPECIES for k in (1, 2)), "loci/OG0000000.fa")
    reading = read_loci(path)
    assert reading.alignment.records() == whole(rows, [(1, SPECIES[0])])
    said = " ".join(reading.notes)
    assert "'Apis_cerana' in OG0000012" in said
    assert "several copies are left out: OG0000000" in said


def test_orthofinders_table_gives_bare_genes_their_species(folder, file, rows):
    path = folder(GROUPS, header="XP_{2}.1 hypothetical protein")
    table = [[g, *(f"XP_{100 + 10 * n + r}.1" for r in range(5))] for n, g in enumerate(GROUPS)]
    file("\r\n".join(map("\t".join, [["Orthogroup", *SPECIES], *table])), "loci/Orthogroups.tsv")
    assert read_loci(path).alignment.records() == whole(rows)


def test_hybpipers_main_copy_is_taken(folder, rows):
    contig = " NODE_{}_length_900_cov_7.5,Apis-g1,0,282,91.4,(+),17,869".format
    copies = {
        ("g1", SPECIES[0]): [f"Apis_cerana.main{contig(3)}", f"Apis_cerana.0{contig(1)}"],
        ("g2", SPECIES[0]): ["Apis_cerana.main", "_R_Apis_cerana.0", "Apis_cerana.1"],
        ("g3", SPECIES[4]): [f"Vespa_crabro.0{contig(2)}", f"Vespa_crabro.1{contig(5)}"],
    }
    reading = read_loci(folder(header="{0} single_hit", replaced=copies))
    assert reading.alignment.records() == whole(rows, [(2, SPECIES[4])])
    assert "taken: 'Apis_cerana.main' in g1, 'Apis_cerana.main' in g2." in reading.notes[0]
    assert "'Vespa_crabro' in g3" in reading.notes[1]


@pytest.mark.parametrize(
    ("header", "copy"),
    [("{0}", "{}_{}"), ("{0}", "{}_copy{}"), ("{0}", "{}..{}"), ("{0} c{2}", "{} c{}")],
)
def test_other_copies_are_no_taxa(folder, rows, header, copy):
    copies = {("g2", SPECIES[1]): [copy.format(SPECIES[1], n) for n in (1, 2)]}
    reading = read_loci(folder(header=header, replaced=copies))
    assert reading.alignment.records() == whole(rows, [(1, SPECIES[1])])


def test_a_numbered_name_beside_the_plain_one_is_kept_and_doubted(folder):
    reading = read_loci(folder(replaced={("g2", SPECIES[1]): [SPECIES[1], f"{SPECIES[1]}_2"]}))
    assert len(reading.alignment.taxa) == 6
    assert "may be copies of a sample: 'Apis_mellifera_2'" in reading.notes[0]


def test_stray_files_are_passed_over_and_named(folder, file, rows):
    strays = {
        "align.log": "MUSCLE v3.8.31\n",
        "g1.fa.treefile": "(a,b,c);",
        "g1.fa.uniqueseq.phy": "2 1\na A\nb C\n",
        "g1.fa.ckp.gz": b"\x1f\x8b\0",
        "g9.FNA": "",
    }
    for name, content in strays.items():
        file(content, f"loci/{name}")
    reading = read_loci(folder())
    assert reading.alignment.records() == whole(rows)
    assert all(name in reading.notes[0] for name in strays)


def test_a_damaged_locus_stops_the_run_unless_it_is_left_out(folder, file, rows):
    file("Apis_cerana\nACGT\n", "loci/g4.fasta")
    with pytest.raises(UserError, match=r"g4\.fasta: the file begins with"):
        read_loci(folder())
    assert read_loci(folder(), unread=["g4"]).alignment.records() == whole(rows)
