"""Clades that a locus, a stretch or missing data make."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.runs import judge_of, run_of
from benchmarks.simulated import planted
from phylowf.alignment.layout import Layout
from phylowf.alignment.partitions import layout_in_use
from phylowf.alignment.subsets import Subsets
from phylowf.likelihood import policy
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.division import divide
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.inference.influence import Places
from phylowf.likelihood.inference.site_map import SiteMap
from phylowf.likelihood.inference.stretches import high_runs, unrelatedness
from phylowf.likelihood.models import GTR_G
from phylowf.likelihood.outliers import outlier_table
from phylowf.likelihood.stage import infer
from phylowf.studies.sequences import evolve
from phylowf.treatments.stage import treat
from phylowf.tree.newick import parse_tree
from tests.examples import columns_of, shipped
from tests.likelihood.verdicts import judged, row_of
from tests.naive import likelihood as naive

TREE = parse_tree("((A:.1,B:.1):.015,(C:.1,D:.1):.05,((E:.1,F:.1):.015,(G:.1,H:.6):.05):.01);")
PAIR, BAD = [0, 4], slice(700, 900)


def with_fault(kind, random):
    alignment = evolve(TREE, 2000, random, kappa=3, shape=1.0)
    symbols = alignment.symbols.copy()
    symbols[PAIR, BAD] = {
        "foreign": random.choice(symbols[0], 200),
        "reversed": symbols[PAIR, BAD][:, ::-1],
        "copied": np.where(
            random.random(200) < 0.3, random.choice(symbols[0], 200), symbols[0, BAD]
        ),
    }[kind]
    return replace(alignment, symbols=symbols)


def test_a_branchs_score_is_that_of_its_two_sides_apart(random):
    alignment = evolve(TREE.restricted_to(0b11111), 12, random, shape=1.0)
    data = Data.of(alignment)
    fit = fit_tree(GTR_G, data, TREE.restricted_to(0b11111))
    (process,), (part,) = fit.processes(data), data.parts
    mixture = [*zip(process.roots, process.matrices.swapaxes(0, 1), strict=True)]
    found = unrelatedness(fit.tree, process, part.patterns.masks)[:, part.patterns.of_site]
    for edge, is_below in enumerate(fit.tree.membership()[:-1]):
        for site, column in enumerate(map(np.array, map(list, columns_of(alignment)))):
            sides = np.where(is_below, column, "-"), np.where(is_below, "-", column), column
            below, above, both = (naive.by_summation(fit.tree.parents, c, mixture) for c in sides)
            assert found[edge, site] == pytest.approx(np.log(below * above / both), abs=1e-3)


def test_the_highest_run_is_that_of_trying_every_run(random):
    for scores in random.integers(-5, 5, (30, 40)).astype(float):
        best = max(scores[a:b].sum() for a in range(40) for b in range(a + 1, 41))
        (start, end, total), *_ = high_runs(scores, least=1)
        assert total == scores[start:end].sum() == best


def test_sites_in_random_order_seldom_stand_out_however_heavy_their_tails(random):
    loci = {str(n): own for n, own in enumerate(np.split(np.arange(3000), [50, 200, 900, 1500]))}
    leads = random.standard_t(2, (200, 3000)) * (random.random((200, 3000)) < 0.2)
    assert sum(bool(Places(3000, loci, []).standing_out(own)) for own in leads) <= 8


@pytest.mark.whole_stage
@pytest.mark.parametrize("kind", ["foreign", "reversed", "copied"])
def test_a_clade_that_a_stretch_makes_is_accused_and_the_stretch_located(random, kind):
    found = judged(with_fault(kind, random), site_map=SiteMap(np.arange(2000) + 101))
    row, places = row_of(found, "A", "E"), found.tables["influence"]
    assert (row.in_usual, row.cause) == (True, "stretch")
    assert row.status in ("suspect", "artefact")
    own = places[places["taxa"] == row.taxa]
    assert (own["start"].min(), own["end"].max()) == pytest.approx((801, 1000), abs=40)
    assert own["lead_without"].max() < 0 < own["lead"].sum()
    assert "It hangs on columns" in row.reason
    assert row_of(found, "C", "D").status == "robust"


@pytest.mark.whole_stage
def test_a_clade_that_hangs_on_a_stretch_is_ranked_without_it(random, monkeypatch):
    """Even if no site is set aside for the whole tree."""
    monkeypatch.setattr(policy, "MOST_SUPPORT_REFUTED", 0.0)
    found = judged(with_fault("copied", random))
    row = row_of(found, "A", "E")
    assert not found.tables["influence"]["set_aside"].any()
    assert (row.support_recommended > 50, row.in_recommended) == (True, False)


@pytest.mark.whole_stage
@pytest.mark.usefixtures("data_dir")
def test_the_clades_around_a_misplaced_taxon_hang_on_the_stretch_too():
    problem, pair, _ = planted("mammals_1.1.reversed")
    judge, made = judge_of(problem, run_of(problem).evidence), problem.split(pair)
    firm = [c for c in judge.clades() if judge.votes.by_model[judge.usual].get(c.split, 0) > 0.95]
    around = [c for c in firm if c.split != made and problem.truth(c.split) is False]
    assert {(clade.cause, clade.status) for clade in around} == {("stretch", "artefact")}


def test_a_long_branch_is_no_outlier_and_a_bad_stretch_can_be_masked(random):
    assert outlier_table(evolve(TREE, 2000, random, kappa=3, shape=1.0), Layout(2000)).empty
    alignment = with_fault("foreign", random)
    table = outlier_table(alignment, Layout(2010, excluded=np.arange(10)))
    assert sorted(table["taxon"]) == ["A", "E"]
    assert table[["start", "end"]].to_numpy() == pytest.approx(np.array([[711, 910]] * 2), abs=15)
    subsets = Subsets.of(Layout(2010, excluded=np.arange(10)))
    masked = treat(alignment, subsets, np.arange(2000), "masked", outliers=table).alignment
    assert (masked.symbols[PAIR, 720:880] == ord("?")).all()
    assert judged(masked).trees["reversible"].splits >= {TREE.split(TREE.edge_of(0b11))}


@pytest.mark.whole_stage
def test_the_frame_shift_in_irbp_is_named():
    found = judged(shipped("irbp"), ["Wombat"])
    places, clades = found.tables["influence"], found.tables["clades"].set_index("taxa")
    made = places[(places["lead"] > 0) & (places["outliers"] == places["taxa"])]
    (stretch,) = made.itertuples()
    assert (stretch.start, stretch.end) == pytest.approx((458, 532), abs=10)
    assert clades.at[stretch.taxa, "status"] == "artefact"
    assert row_of(found, "Elephant", "Elephant_Shrew", "Hyrax", "Sea_Cow").in_recommended
    assert clades["in_recommended"].sum() == len(found.trees["recommended"].splits)
    assert stretch.set_aside


def test_a_place_on_one_side_makes_none_stand_out_on_the_other(random):
    leads = random.normal(0.02, 0.2, 10_000)
    leads[3000:3400] -= 1.0
    (place,) = Places(10_000, {}, []).standing_out(leads)
    assert (place.sites[0], place.sites[-1]) == pytest.approx((3000, 3399), abs=10)


@pytest.mark.whole_stage
def test_the_turtles_two_paralogues_are_named(dataset, data_dir):
    alignment = dataset("turtle_chiari2012")
    partitions = data_dir / "turtle_chiari2012/partitions.nex"
    subsets = Subsets.of(layout_in_use(Layout(alignment.site_count), partitions))
    division = divide(alignment, subsets, np.arange(alignment.site_count), "auto")
    data = Data.of(alignment, division.parts, ["protopterus"], division.strata, division.framed)
    site_map = SiteMap(np.arange(alignment.site_count) + 1, subsets.loci)
    models = candidates(alignment, data, general=False)
    found = infer(alignment, data, models, site_map=site_map)
    archosaurs = row_of(found, "Gallus", "Taeniopygia", "alligator", "caiman")
    assert (archosaurs.in_recommended, archosaurs.confidence >= 80) == (True, True)
    named = " ".join(found.tables["influence"]["locus"])
    assert "ENSGALG00000008916" in named
    assert "ENSGALG00000011434" in named


def test_a_taxon_that_shares_no_site_with_a_clade_leaves_it_undecided(random):
    tree = parse_tree("(((A:.1,B:.1):.1,(C:.1,X:.1):.1):.1,(P:.1,Q:.1):.1,(R:.1,S:.1):.1);")
    alignment = evolve(tree, 2000, random)
    symbols = alignment.symbols.copy()
    symbols[:3, 1000:] = symbols[-1, :1000] = ord("-")
    found = judged(replace(alignment, symbols=symbols))
    clades = found.tables["clades"]
    robust = clades.query("status == 'robust'")
    assert {"(P,Q)", "(R,S)"} <= set(robust["taxa"])
    assert not robust["taxa"].str.fullmatch(r"\([ABCX],[ABCX]\)").any()
    assert clades.query("cause == 'missing'")["reason"].str.contains("X shares no site").any()


def test_a_true_clade_with_a_stretch_of_its_own_is_not_robust(random):
    alignment = evolve(TREE, 2000, random, kappa=3, shape=1.0)
    symbols = alignment.symbols.copy()
    symbols[2:4, BAD] = symbols[2:4, BAD][:, ::-1]
    row = row_of(judged(replace(alignment, symbols=symbols)), "C", "D")
    assert (row.status, row.doubt) == ("unsettled", "outlier")
    assert "where C and D do not match" in row.reason


def test_a_stretch_that_crosses_loci_is_given_both():
    sites = SiteMap(np.arange(1, 31), {"a": np.arange(10), "b": np.arange(10, 30)})
    assert [sites.locus_of(np.arange(first, 15)) for first in (10, 8)] == ["b", "a to b"]
