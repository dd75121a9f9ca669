"""The report in a browser, for an alignment in which two taxa share a stretch of nonsense."""

import re
from io import BytesIO

import pytest
from pypdf import PdfReader

from phylowf.tables import read_table
from phylowf.tree.groups import group_names
from phylowf.verdict.status import shown_support
from tests.examples import shipped
from tests.runs import BIN, run

pytestmark = pytest.mark.xdist_group("page")

OUTGROUP, PLANTED = ["Marsupial_Mole", "Wombat"], ["Hyrax", "Whale"]
TAXA = [*OUTGROUP, *PLANTED, "Dolphin", "Pig", "Human", "Sea_Cow", "Elephant"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    rows = {name: row for name, row in shipped("irbp").records() if name in TAXA}
    nonsense = rows["Human"][300:420][::-1]
    for name in PLANTED:
        rows[name] = rows[name][:300] + nonsense + rows[name][420:]
    (folder / "d.fasta").write_text("".join(f">{name}\n{row}\n" for name, row in rows.items()))
    (folder / "loci.txt").write_text("DNA, first = 1-250\nDNA, second = 251-532\n")
    options = ["--partitions", "loci.txt", "--outgroup", ",".join(OUTGROUP), "--searches", 1]
    options += ["--clade", "<i>mine</i>=Pig,Human", "--stages", "model_test", "--bootstrap", 2]
    run(folder, BIN / "phylowf", "run", "d.fasta", "--cores", 1, *options)
    return folder / "results"


@pytest.fixture(scope="module")
def clades(results):
    return read_table(results / "d/comparison/all/clades.tsv")


def link_to(page, row):
    link = page.locator(f".cladogram a[href$='clade-{row.number}']")
    return link.locator("text") if row.in_recommended else link


def planted(clades):
    return next(row for row in clades.itertuples() if group_names(row.members) == PLANTED)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_tree_is_first_and_each_branch_shows_its_clade(results, clades, opened, width):
    assert {*clades["in_recommended"]} == {True, False}
    with opened(results / "report.html", width) as page:
        tree, verdict = (page.locator(part).bounding_box() for part in (".drawing", ".verdict"))
        assert tree["y"] < verdict["y"]
        card = page.locator("article:visible")
        assert card.count() == 0
        for row in clades.itertuples():
            link_to(page, row).click()
            members = group_names(row.members)
            assert f"{row.status} Confidence {row.confidence}." in card.inner_text()
            assert card.locator(".reason").inner_text() == row.reason
            assert card.locator(".members").inner_text().endswith(f": {', '.join(members)}")
            assert sorted(page.locator(".tip.member").all_text_contents()) == members
            recoded = card.locator("tr", has_text="Recoded").locator("td").nth(1)
            assert recoded.inner_text() == shown_support(row.support_recoded)
        assert page.locator(".elsewhere").get_by_text("<i>mine</i>").is_visible()


def test_the_roots_split_is_marked_on_the_ingroup(results, clades, opened):
    (row,) = (r for r in clades.itertuples() if len(group_names(r.members)) == len(TAXA) - 2)
    with opened(results / "report.html", 1280) as page:
        tips = [page.locator(f".tip[data-name={n}]").bounding_box()["y"] for n in OUTGROUP]
        assert link_to(page, row).bounding_box()["y"] > max(tips)


def test_a_clade_shows_the_stretch_on_which_it_hangs(results, clades, opened):
    row, influence = planted(clades), read_table(results / "d/comparison/all/influence.tsv")
    place = influence[influence["taxa"] == row.taxa].iloc[0]
    with opened(results / "report.html", 1280) as page:
        link_to(page, row).click()
        places = page.inner_text("article:visible .places")
        assert f"Columns {place['start']} to {place['end']}, in second" in places
        assert page.get_by_alt_text(f"Clade {row.number} along the alignment").is_visible()
        outliers = page.locator("figure", has_text="Outlying stretches.").inner_text()
        assert all(name in outliers for name in PLANTED)


def test_a_search_marks_the_taxa_in_any_spelling(results, opened):
    with opened(results / "report.html", 360) as page:
        for query, found in (("sea cow", ["Sea_Cow"]), ("AN", ["Elephant", "Human"]), ("(", [])):
            page.get_by_label("Find a taxon").fill(query)
            assert sorted(page.locator(".tip.found").all_text_contents()) == found
            assert page.inner_text("output") == f"{len(found)} of {len(TAXA)} taxa"


def test_a_branch_can_be_chosen_without_scripts(results, clades, opened):
    row = planted(clades)
    with opened(results / "report.html", 1280, has_scripts=False) as page:
        assert not page.get_by_label("Find a taxon").is_visible()
        link_to(page, row).click()
        assert page.locator("article:visible .reason").inner_text() == row.reason


@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_printed_page_has_every_clade(results, clades, opened, has_scripts):
    def unspaced(text):
        return re.sub(r"\s", "", text)

    with opened(results / "report.html", 1280, has_scripts, is_unfolded=False) as page:
        pages = PdfReader(BytesIO(page.pdf())).pages
    text = unspaced("".join(page.extract_text() for page in pages))
    text = text.replace("\N{LATIN SMALL LIGATURE FI}", "fi")
    for row in clades.itertuples():
        assert ",".join(group_names(row.members)) in text
        assert unspaced(row.reason) in text


@pytest.mark.parametrize("has_scripts", [True, False])
def test_a_narrow_window_hides_nothing_unsaid(results, opened, has_scripts):
    with opened(results / "report.html", 360, has_scripts) as page:
        boxes = page.locator(".scroll").all()
        cut = [box for box in boxes if box.evaluate("b => b.scrollWidth > b.clientWidth + 1")]
        assert cut
        for box in cut:
            box.locator("..").locator(".sideways").wait_for(state="visible")
            left = box.locator("> *").bounding_box()["x"]
            assert left == pytest.approx(box.bounding_box()["x"])


def test_files_are_saved_without_a_prior_click(results, opened):
    with opened(results / "report.html", 1280) as page:
        for name, folder in (("trees.svg", "figures"), ("recommended.nwk", "comparison")):
            link = page.get_by_text(f"Save {name}")
            assert link.get_attribute("download") == f"d.all.{name}"
            # A copy has the link's address and none of its handlers, as "Save link as" does.
            with page.expect_download() as saving:
                link.evaluate("link => link.cloneNode().click()")
            saved = saving.value.path().read_bytes()
            assert saved == (results / "d" / folder / "all" / name).read_bytes()


def test_fits_without_the_loci_have_their_own_names(results, opened):
    with opened(results / "report.html", 1280) as page:
        models = page.locator("figure", has_text="The models, each on").locator("td:first-child")
        assert {"GTR+G", "BH+G (partitions merged)"} <= {*models.all_inner_texts()}
        assert page.get_by_alt_text("GTR+G (partitions merged) against BH+G (part").is_visible()


def test_methods_give_the_rule_and_a_reference_for_each_citation(results, opened):
    with opened(results / "report.html", 1280) as page:
        methods = " ".join(page.locator("#methods > p:not(.quiet)").all_inner_texts())
        references = page.locator(".references li").all_inner_texts()
    for words in ("within one standard error", "greedy consensus", "logistic regression"):
        assert words in methods
    cited = set(re.findall(r"(\w+)(?: et al\.| and \w+)? ((?:19|20)\d\d)\b", methods))
    assert ("Groussin", "2013") in cited
    assert cited == {re.match(r"(\w+) .*?\((\d{4})\)", entry).groups() for entry in references}
