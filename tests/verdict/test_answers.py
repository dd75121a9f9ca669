"""The paragraphs, the exported trees and the figure, from one table of clades."""

import io
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import dendropy
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from phylowf.files.names import portable_names
from phylowf.relaxed.results import for_figtree
from phylowf.tables import read_table
from phylowf.tree.groups import group_text
from phylowf.tree.newick import parse_tree, topology
from phylowf.tree.tree import Tree
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.exports import itol_files, nexus_text
from phylowf.verdict.figure import figure_files, tree_figure
from phylowf.verdict.files import write_answers
from phylowf.verdict.judged_tree import JudgedTree
from phylowf.verdict.markdown import answers_markdown
from phylowf.verdict.phylogeny import Phylogeny, with_splits
from phylowf.verdict.words import findings

USUAL = parse_tree("((A:1,C:1):1,(B:1,D:1):1,(E:1,F:1):1);")
BEST = parse_tree("((A:1,B:1):1,(C:1,D:1):1,(E:1,F:1):1);")
MODEL = "GTR+G+D"
AWKWARD = ("3", "a, b: (c)", "1", "O'Neil [x] $y$", "semi;colon", "é|open[")
FIGTREE = Path("/usr/share/java/figtree.jar")
needs_ape = pytest.mark.skipif(
    not shutil.which("Rscript")
    or subprocess.run(["Rscript", "-e", "library(ape)"], capture_output=True).returncode,
    reason="needs R with ape",
)


def clade(taxa, status="robust", confidence=99, name="", usual=100.0, richer=100.0, **others):
    split = {tree: tree.clade_of(taxa) for tree in (USUAL, BEST)}
    has = {tree: bool({s, s ^ tree.everything} & tree.splits) for tree, s in split.items()}
    lead = 20.0 if has[BEST] else -20.0
    row = {"name": name, "taxa": group_text(taxa), "status": status, "confidence": confidence}
    row |= {"in_usual": has[USUAL], "in_recommended": has[BEST], "cause": "", "doubt": ""}
    row |= {"reason": "The reason.", "support_usual": usual, "lead_usual": 20.0}
    row |= {
        "shift_z": 3.0,
        "lead_recommended_sd": 5.0,
        "p_au_recommended": 0.9 if has[BEST] else 0.001,
    }
    for role in ("recommended", "drift", "profiles", "heterotachy", "recoded"):
        row |= {f"support_{role}": richer, f"lead_{role}": lead}
    return row | others


CLADES = [
    clade("AB", "recovered", 96, name="left", usual=0.0, richer=98.0, doubt="composition"),
    clade("EF", name="out"),
    clade("AC", "artefact", 2, richer=1.0, doubt="composition", cause="lineages"),
    clade("BD", "artefact", 3, richer=1.0, doubt="composition", cause="lineages"),
    clade("CD", "recovered", 85, usual=0.0, richer=90.0, doubt="composition"),
]


def phylogeny(rows=CLADES, outgroup="EF", places=(), without=()):
    clades = pd.DataFrame(rows).assign(number=range(1, len(rows) + 1)).drop(columns=[*without])
    hypotheses = [
        {"name": row["name"], "kind": "clade", "model": model, "tree": topology(BEST)}
        | {"in_best": row["in_recommended"], "p_au": row["p_au_recommended"], "p_au_rival": 0.002}
        for row in rows
        for model in ("GTR+G", MODEL)
    ]
    columns = ["taxa", "locus", "start", "end", "lead", "lead_without", "model", "kind"]
    columns += ["outliers", "support_without", "set_aside", "least_without", "most_without"]
    columns += ["recoded_without"]
    test = {"model": MODEL, "tree": topology(USUAL), "p_au": 0.001, "plausible": False}
    tables = {
        "clades": clades,
        "models": pd.DataFrame({"model": ["GTR+G", MODEL], "chosen": [False, True]}),
        "topology_tests": pd.DataFrame([test]),
        "roots": pd.DataFrame([test]),
        "adequacy": pd.DataFrame([{"model": MODEL, "adequate": True}]),
        "hypotheses": pd.DataFrame(hypotheses),
        "strata": pd.DataFrame({"locus": [f"gene{n}" for n in range(20)], "stratum": "all"}),
        "influence": pd.DataFrame(places, columns=columns),
    }
    return Phylogeny(USUAL, BEST, tables, [*outgroup])


def verdict(*args, **options):
    return phylogeny(*args, **options).added_to(Verdict())


def text_of(row, **options):
    return verdict([row], **options).answers[0]["text"]


def judged(outgroup="EF", taxa=BEST.taxa, rows=CLADES):
    found = JudgedTree.of(BEST, phylogeny(rows, outgroup).clades, [*outgroup])
    return replace(found, tree=replace(found.tree, taxa=taxa))


def test_each_named_or_accused_clade_is_answered_in_the_file_and_the_findings():
    found = verdict()
    assert [(own["question"], own["answer"]) for own in found.answers] == [
        ("Is left (A and B) a clade?", "Yes"),
        ("Is out (E and F) a clade?", "Yes"),
        ("Is A + C a clade?", "No"),
        ("Is B + D a clade?", "No"),
    ]
    for own in found.answers:
        assert own["text"] in answers_markdown(found, has_outgroup=True)
        assert own["text"] in " ".join(findings(found))


@pytest.mark.parametrize(
    ("status", "confidence", "answer"),
    [
        ("recovered", 85, "Probably yes"),
        ("unsettled", 89, "Probably yes"),
        ("unsettled", 60, "Cannot tell"),
        ("unsettled", 0, "No"),
        ("suspect", 20, "Probably not"),
        ("rejected", 0, "No"),
    ],
)
def test_the_answer_follows_the_status(status, confidence, answer):
    assert verdict([clade("AB", status, confidence, "mine")]).answers[0]["answer"] == answer


def test_an_artefact_has_its_numbers_and_what_replaces_it():
    text = verdict().answers[2]["text"]
    assert "100% under the usual model (GTR+G), 1% when composition may differ among lin" in text
    assert "20.0 log-likelihood units behind the best without it (standard deviation 5.0)" in text
    assert "the AU test rejects the trees with it (p = 0.001)" in text
    assert "The recommended tree has left (confidence 96%) instead." in text


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "no sign that compositional bias decides this"),
        ({"lead_usual": 172.5, "lead_drift": 25.4, "lead_profiles": 30.0}, "172.5 to 25.4"),
        ({"lead_usual": 30.0, "lead_drift": -30.0}, "30.0 to -30.0"),
        ({"support_profiles": 60.0}, "between 60 and 100% (z = 3.0), so some of that support may"),
        ({"support_usual": 60.0}, "raises the support for it from 60% to 100%"),
        ({"support_profiles": 60.0, "shift_z": 0.8}, "no more than sampling error (z = 0.8)"),
    ],
)
def test_composition_is_cleared_only_if_the_numbers_clear_it(changes, words):
    text = text_of(clade("EF", name="mine", **changes))
    assert words in text
    assert ("no sign" in text) == (not changes)


def test_composition_is_not_cleared_without_a_test():
    text = text_of(clade("EF", name="mine"), without=["support_drift", "support_profiles"])
    assert "The effect of composition was not tested." in text


def places_of(taxa, lead, least, most, recoded):
    without = "", least, True, least, most, recoded
    return [(taxa, f"gene{n}", 1, 9, lead, -0.7 * lead, MODEL, "locus", *without) for n in range(5)]


def test_every_locus_on_which_a_clade_hangs_is_named():
    places = places_of("(A,C)", 10.0, 0.0, 3.0, 12.0)
    found = verdict([clade("AC", "suspect", 20, doubt="influence")], places=places)
    text = found.answers[0]["text"]
    assert "comes from 5 of the 20 loci (gene0, gene1, gene2, gene3 and gene4)." in text
    assert "true clade, computed without those loci, is 20%. With all sites, its bootstrap" in text
    assert "Without those loci it is 0 to 3% across the models and 12% on recoded data." in text
    assert "those loci favour it by 50.0 log-likelihood units" in text
    assert "7.0 log-likelihood units behind the best without it." in text
    assert found.set_aside == [f"gene{n}" for n in range(5)]
    assert "--exclude-loci gene0,gene1,gene2,gene3,gene4" in answers_markdown(found, True)


@pytest.mark.parametrize("most", [3.0, 60.0])
def test_beside_bad_loci_composition_is_cleared_only_if_the_models_agree_without_them(most):
    row = clade("AC", "suspect", 20, usual=90.0, richer=50.0, doubt="influence")
    text = text_of(row, places=places_of("(A,C)", 10.0, 0.0, most, np.nan))
    assert ("no sign that compositional bias" in text) == (most == 3.0)


def test_the_first_paragraph_has_the_method_the_answer_and_the_caveat():
    rows = [clade("AC", "artefact", 0, "bad", 90.0, 70.0, doubt="influence", support_given=82)]
    rows += [clade("AB", "unsettled", 90, "good", 10.0, 30.0, doubt="influence")]
    places = places_of("(A,C)", 10.0, 0.0, 0.0, 4.0) + places_of("(A,B)", -10.0, 98.0, 100.0, 60.0)
    found = replace(verdict(rows, places=places), unexplained=["the compositions differ"])
    opening = answers_markdown(found, True).split("\n\n")[1]
    assert "repeating the analysis with composition free to differ among lineages, and" in opening
    assert "heterotachy" not in opening
    assert "favour good (confidence 90%) over bad (confidence below 1%)" in opening
    assert "82% in the original analysis, 70 to 90% across the models and 70% on rec" in opening
    assert (
        "falls to 0% under every model and 4% on recoded data, while support for good is 98 to "
        "100% across the models and 60% on recoded data"
    ) in opening
    assert opening.endswith("so some bias may remain.")


def test_a_confidence_that_is_held_down_says_so():
    assert "90%, the most" in text_of(clade("AB", "unsettled", 90, "mine", doubt="gene_trees"))
    assert "the most" not in text_of(clade("AB", "unsettled", 90, "mine", doubt="weak_signal"))


def test_a_rejected_clade_is_not_said_to_lack_signal():
    row = clade("AD", "rejected", 4, "mine", 29.0, 0.0, doubt="weak_signal")
    assert "The reason." not in text_of(row)
    assert "robust" not in text_of(row)


@pytest.mark.parametrize(
    ("confidences", "words"),
    [
        ((90, 5), "favour one (confidence 90%) over other (confidence 5%)"),
        ((55, 40), "do not decide between one"),
        ((8, 3), "favour neither one"),
    ],
)
def test_two_named_clades_that_exclude_each_other_get_one_answer(confidences, words):
    rows = [clade("AC", "unsettled", confidences[1], "other")]
    rows += [clade("AB", "unsettled", confidences[0], "one"), clade("EF", name="apart")]
    (sentence,) = verdict(rows).rivalries
    assert words in sentence
    assert "The data also favour apart (confidence 99%)." in sentence


def test_an_untested_clade_gets_its_reason_alone():
    row = clade("A", "unsettled", np.nan, "lone", lead_recommended=np.nan)
    (own,) = verdict([row, CLADES[4]]).answers
    assert (own["answer"], own["text"]) == ("Cannot tell", "The reason.")


def test_a_name_is_not_taken_for_markdown():
    text = answers_markdown(verdict([clade("EF", name="_a_b* <i>[x]")]), has_outgroup=True)
    assert r"**Is \_a_b\* \<i>\[x\] (E and F) a clade? Yes.**" in text


def random_case(count):
    """A tree with many very short edges, and a row for each of its splits."""
    random = np.random.default_rng(count)
    free, clades = [1 << taxon for taxon in range(count)], []
    while len(free) > 3:
        clades.append(sum(free.pop(random.integers(len(free))) for _ in range(2)))
        free.append(clades[-1])
    tree = Tree.from_clades(tuple(f"Genus_species_{n:03}" for n in range(count)), clades)
    tree = tree.with_lengths(random.exponential(0.3, tree.root) ** 2)
    statuses = [("robust", 99), ("robust", 97), ("unsettled", 61), ("recovered", 88)]
    statuses.append(("suspect", 20))
    rows = [
        clade("AB", *statuses[random.integers(5)], f"group {n}" * (n % (count // 4) == 2))
        | {"taxa": group_text(tree.names(side)), "number": n + 1}
        for n, side in enumerate(clades)
    ]
    table = with_splits(pd.DataFrame(rows), tree, tree, tree.taxa[:1])
    return table, JudgedTree.of(tree, table, tree.taxa[:1])


def test_no_two_clades_get_the_same_words():
    table, _ = random_case(100)
    assert table["description"].is_unique
    rows = [clade("AB", name="C + D"), clade("CD")]
    assert [*phylogeny(rows, "F").clades["description"]] == [
        "C + D",
        "C + D (clade 2)",
    ]


@pytest.mark.parametrize(
    ("outgroup", "rows", "tree"),
    [
        ("EF", CLADES, "(((A,B),C,D),(E,F));"),
        ("A", CLADES, "(A,(B,(C,D,(E,F))));"),
        ("EF", [CLADES[0], clade("EF", "unsettled", 50)], "((A,B),C,D,E,F);"),
        ("", CLADES, "(A,B,(C,D,(E,F)));"),
    ],
)
def test_the_supported_tree_is_rooted_on_the_outgroup(outgroup, rows, tree):
    assert verdict(rows, outgroup).supported_tree == tree


def annotations_by_clade(text):
    tree = dendropy.Tree.get(data=text, schema="nexus", preserve_underscores=True)
    return tree.is_rooted, {
        frozenset(leaf.taxon.label for leaf in node.leaf_nodes()): node.annotations.values_as_dict()
        for node in tree.internal_nodes()
    }


def test_dendropy_finds_each_annotation_on_its_node_whatever_the_names():
    rows = [CLADES[0] | {"name": 'my [own], "x=y"'}, *CLADES[1:]]
    is_rooted, found = annotations_by_clade(nexus_text(judged(taxa=AWKWARD, rows=rows)))
    left, right = found[frozenset(AWKWARD[:2])], found[frozenset(AWKWARD[2:4])]
    assert is_rooted
    assert (left["clade"], left["confidence"], left["support"]) == ("my _own__ _x_y_", "96", "98")
    assert (right["status"], right["confidence"], "clade" in right) == ("recovered", "85", False)
    assert found[frozenset(portable_names(AWKWARD)[4:])]["clade"] == "out"
    assert "clade" not in found[frozenset(AWKWARD[:4])]


def test_a_group_that_holds_the_root_does_not_name_the_others():
    names = {own.name for own in judged("A").nodes.values()}
    assert names == {"all but left", "out", ""}


def dated_nexus():
    tree = judged(taxa=AWKWARD).tree
    ages = [float(tree.clades[node]) for node in tree.inner_nodes]
    return for_figtree(tree, pd.DataFrame({"age": ages, "age_low": 1.0, "age_high": 99.0}))


def test_a_dated_tree_has_its_ages_on_the_right_nodes():
    _, found = annotations_by_clade(dated_nexus())
    assert found[frozenset(AWKWARD[2:4])] == {"height": "12", "height_95%": ["1", "99"]}


@needs_ape
@pytest.mark.parametrize("text", [nexus_text(judged(taxa=AWKWARD)), dated_nexus()], ids="12")
def test_ape_reads_the_tips_and_the_clades(tmp_path, text):
    (tmp_path / "tree.nex").write_text(text)
    program = (
        't <- ape::read.nexus("tree.nex"); cat(t$tip.label[c(1, 3)], "\\n"); '
        'for (p in ape::prop.part(t)) cat(sort(p), "\\n")'
    )
    done = subprocess.run(["Rscript", "-e", program], cwd=tmp_path, capture_output=True, check=True)
    tips, *clades = (line.replace(" ", "") for line in done.stdout.decode().splitlines())
    assert (tips, {*clades}) == ("31", {"123456", "1234", "12", "34", "56"})


@needs_ape
def test_ape_has_each_confidence_as_its_nodes_label(tmp_path):
    (tmp_path / "tree.nex").write_text(nexus_text(judged(taxa=AWKWARD)))
    program = (
        't <- ape::read.nexus("tree.nex"); p <- ape::prop.part(t); '
        'for (n in seq(p)) cat(sort(p[[n]]), "=", t$node.label[n], "\\n", sep="")'
    )
    done = subprocess.run(["Rscript", "-e", program], cwd=tmp_path, capture_output=True, check=True)
    assert {"12=96", "34=85", "56=99", "123456="} <= {*done.stdout.decode().split()}


def test_figtrees_importer_finds_each_annotation_on_its_node(installed, tmp_path):
    installed("figtree")
    installed("javac")
    (tmp_path / "tree.nex").write_text(nexus_text(judged(taxa=AWKWARD)))
    reader = Path(__file__).with_name("ReadWithFigTree.java")
    command = "java", "-cp", f"{FIGTREE}:{FIGTREE.with_name('jebl.jar')}", reader, "tree.nex"
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    rows = [line.split("\t") for line in done.stdout.decode().splitlines()]
    found = {frozenset(taxa): (status, confidence) for status, confidence, *taxa in rows}
    assert found[frozenset(AWKWARD[:2])] == ("recovered", "96")
    assert found[frozenset(AWKWARD[2:4])] == ("recovered", "85")
    assert found[frozenset(portable_names(AWKWARD)[4:])] == ("robust", "99")


def test_itols_files_point_at_the_nodes_of_its_tree():
    files = itol_files(judged(taxa=AWKWARD))
    assert not re.search(r"['|\[]", files["tree.nwk"])
    tree = dendropy.Tree.get(data=files["tree.nwk"], schema="newick", preserve_underscores=True)
    rows = {
        name: pd.read_csv(io.StringIO(text.partition("\nDATA\n")[2]), sep="\t", header=None)
        for name, text in files.items()
        if name != "tree.nwk"
    }
    label_of = dict(rows["labels.txt"].to_numpy())
    below = {
        node.label: {label_of[leaf.taxon.label] for leaf in node.leaf_nodes()}
        for node in tree.internal_nodes()
    }
    texts = {text: below[node] for node, text, *_ in rows["confidence.txt"].to_numpy()}
    assert (texts["left 96"], texts["85"]) == ({*AWKWARD[:2]}, {*AWKWARD[2:4]})
    assert [*rows["status.txt"][0]] == [*rows["confidence.txt"][0]]


@pytest.mark.parametrize("count", [15, 100, 500])
def test_no_text_in_the_figure_covers_another_or_leaves_the_page(count):
    figure = tree_figure(random_case(count)[1])
    figure.set_dpi(144)
    renderer, texts = FigureCanvasAgg(figure).get_renderer(), figure.axes[0].texts
    boxes = [text.get_window_extent(renderer).padded(-1) for text in texts]
    assert len(texts) >= 2 * count - 3
    assert min(text.get_size() for text in texts) >= 6
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_the_figure_holds_names_as_text_and_is_the_same_each_time():
    tree = judged(taxa=AWKWARD, rows=[*CLADES, clade("AD", "rejected", 0, "<mine>")])
    files = figure_files(tree)
    texts = {text.strip() for text in ElementTree.fromstring(files["svg"]).itertext()}
    assert {*AWKWARD, "left", "96", "Not in this tree: <mine> (rejected, 0)."} <= texts
    assert files["pdf"].startswith(b"%PDF")
    assert files == figure_files(tree)


def test_a_tree_in_the_gene_trees_spelling_is_written_only_if_that_differs(tmp_path):
    for name, taxa in (("plain", BEST.taxa), ("awkward", AWKWARD)):
        write_answers(tmp_path / name, tmp_path / "figures", verdict(), judged(taxa=taxa), taxa)
    assert not (tmp_path / "plain/portable.nwk").exists()
    labels = tuple(portable_names(AWKWARD))
    tree = parse_tree((tmp_path / "awkward/portable.nwk").read_text(), labels)
    assert tree.splits == BEST.splits
    table = read_table(tmp_path / "awkward/names.tsv")
    assert ((*table["taxon"],), (*table["label"],)) == (AWKWARD, labels)
