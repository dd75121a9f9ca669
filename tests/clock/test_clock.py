import numpy as np
import pytest

from benchmarks.programs import baseml, baseml_maximum
from phylowf.alignment.alignment import Alignment
from phylowf.clock.dates import read_dates
from phylowf.clock.dating import date_tips, regression_table
from phylowf.clock.free import Free
from phylowf.clock.langley_fitch import langley_fitch
from phylowf.clock.relative_rates import relative_rates
from phylowf.clock.smoothing import age_limits, smoothed_ages
from phylowf.clock.stage import clock_stage
from phylowf.errors import UserError
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import search
from phylowf.likelihood.models import GTR, GTR_G
from phylowf.likelihood.models.nucleotide.fitting import evaluated
from phylowf.likelihood.models.nucleotide.layout import CLOCK_RATE
from phylowf.studies.sequences import clock_tree, evolve
from phylowf.tree.newick import parse_tree
from phylowf.tree.rooting import distances_to_tips, edge_between
from tests.examples import aligned
from tests.naive import likelihood as naive

RATE = 0.002


def free_on(tree, random, sites=2000):
    return Free.of(GTR, Data.of(evolve(tree, sites, random)), tree)


def dated_tree(random, taxa=12):
    dates = random.uniform(1960, 2000, taxa)
    return clock_tree(taxa, random, 0.05, RATE * (dates.max() - dates)), dates


def searched(alignment, model):
    data = Data.of(alignment)
    return Free.of(model, data, search(data, [model], 0, seed=1).ends[0].tree)


@pytest.mark.parametrize(
    ("name", "gamma"), [("brown1982", True), ("dengue4", False), ("hiv2", False)]
)
def test_free_and_clock_likelihoods_agree_with_baseml(dataset, installed, tmp_path, name, gamma):
    installed("baseml")
    alignment = dataset(name)
    free = searched(alignment, GTR_G if gamma else GTR)
    clock = free.clock()[1]
    unclocked = baseml_maximum(tmp_path, alignment, free.tree, gamma=gamma)
    clocked = baseml_maximum(tmp_path, alignment, clock.tree, gamma=gamma, clock=True)
    assert -0.01 <= free.estimate.log_likelihood - unclocked.log_likelihood < 0.5
    assert -0.01 <= clock.log_likelihood - clocked.log_likelihood < 0.5


@pytest.mark.parametrize("name", ["dengue4", "hiv2"])
def test_baseml_gives_the_dated_tree_the_same_likelihood(
    data_dir, dataset, installed, tmp_path, name
):
    """`make bench-accuracy` builds a baseml that can also fit the dates itself."""
    installed("baseml")
    alignment = dataset(name)
    dates = read_dates(data_dir / name / "dates.tsv", alignment.taxa)[0]
    dated = searched(alignment, GTR).clock(ages=(dates.max() - dates) / np.ptp(dates))[1]
    tree = dated.tree.with_lengths(dated.lengths)
    assert np.ptp(distances_to_tips(tree)[-1] - dated.rate / np.ptp(dates) * dates) < 1e-9
    theirs = baseml(tmp_path, alignment, [tree.beside(0)])
    assert dated.log_likelihood == pytest.approx(theirs.log_likelihood, abs=0.01)


def test_a_dated_clocks_likelihood_and_gradient(random):
    tree, dates = dated_tree(random, taxa=4)
    alignment, ages = evolve(tree, 300, random), (dates.max() - dates) / 40
    clock = Free.of(GTR, Data.of(alignment), tree).clock(ages=ages)[1]
    clock = clock.with_values({CLOCK_RATE: 0.1, len(clock.parameters) - 1: 0.4})
    reach = distances_to_tips(clock.tree.with_lengths(clock.lengths))[-1]
    assert np.ptp(reach + 0.1 * ages) < 1e-12
    mixture = naive.classes("GTR", np.append(clock.parameters[:16], clock.lengths), 6)
    columns = ["".join(map(chr, column)) for column in alignment.symbols.T]
    expected = np.log([naive.by_summation(clock.tree.parents, c, mixture) for c in columns]).sum()
    process = evaluated(clock.problem, clock.parameters)
    assert process.log_likelihood == pytest.approx(expected)
    for place in range(CLOCK_RATE, len(clock.parameters)):
        step = 1e-8 * (np.arange(len(clock.parameters)) == place)
        rise = evaluated(clock.problem, clock.parameters + step).log_likelihood - expected
        assert process.derivatives[place] == pytest.approx(rise / 1e-8, rel=1e-3, abs=0.01)


def test_true_clocks_are_seldom_rejected_and_a_fast_lineage_is(random):
    frees = (free_on(clock_tree(6, random), random) for _ in range(100))
    tests = [free.test(free.clock()[1]) for free in frees]
    assert {test["df"] for test in tests} == {4}
    assert np.mean([test["statistic"] for test in tests]) == pytest.approx(4, abs=0.9)
    free = free_on(parse_tree("((a:0.2,b:0.1):0.1,(c:0.1,d:0.05):0.1);"), random)
    assert free.test(free.clock()[1])["p"] < 0.001


def test_every_way_of_rooting(random):
    tree = parse_tree("(((a1:0.1,b1:0.1):0.1,c1:0.2):0.1,((a2:0.1,b2:0.1):0.1,c2:0.2):0.1);")
    copies = [["a1", "c1"], ["b2", "c2"]]
    found = clock_stage(free_on(tree, random), 1, outgroup=["a1", "a2"], paralogues=copies)
    for method in ("paralogues", "clock", "midpoint"):
        assert found.trees[f"rooted_{method}"].clades == tree.clades
    assert found.trees["rooted_outgroup"] is None
    assert found.tables["test"]["root"][0] == "paralogues"


def test_dated_tips_give_the_rate_and_the_root(random):
    tree, dates = dated_tree(random)
    free = free_on(tree, random, sites=5000)
    estimate = date_tips(free, free.clock(), dates, seed=1).estimate
    root_date = dates[0] - distances_to_tips(tree)[-1, 0] / RATE
    assert 0.8 * RATE < estimate["rate_low"] < estimate["rate"] < estimate["rate_high"] < 1.2 * RATE
    assert estimate["root_low"] < estimate["root_date"] < estimate["root_high"]
    assert estimate["root_date"] == pytest.approx(root_date, abs=8)


def test_no_date_is_given_without_a_signal(random):
    tree, dates = dated_tree(random)
    free = free_on(tree, random)
    undated = free.clock()
    assert "same date" in date_tips(free, undated, np.full(12, 1990.0), 1).estimate["note"]
    shuffled = [date_tips(free, undated, random.permutation(dates), n) for n in range(40)]
    refused = [d for d in shuffled if "rate" not in d.estimate and "signal" in d.estimate["note"]]
    assert len(refused) >= 36


def test_a_misdated_tip_is_named(random):
    tree, dates = dated_tree(random, taxa=25)
    free = free_on(tree, random, sites=20_000)
    misdated = tree.children[tree.inner_nodes[0]][0]  # a tip at the root would only move the root
    dates[misdated] -= 30
    edge = edge_between(free.tree, tree.names(tree.clades[tree.children[tree.root][0]]))
    table = regression_table(free.tree, edge, dates)
    worst = table.loc[table["z"].idxmax()]
    assert worst["outlier"]
    assert worst["taxon"] == tree.taxa[misdated]


def test_relative_rates_count_each_taxons_own_changes():
    alignment = aligned(a="C" * 9 + "AAG", b="A" * 9 + "CAT", out="A" * 12)
    patterns = Data.of(alignment).parts[0].patterns
    ((_, row),) = relative_rates(parse_tree("((a:1,b:1):1,out:2);"), patterns).iterrows()
    assert row.tolist()[:6] == ["a", "b", "out", 9, 1, pytest.approx(22 / 1024)]


@pytest.mark.parametrize(
    ("tips", "effects"),
    [((0.1, 0.1), [False, False]), ((0.2, 0.2), [True, False]), ((0.03, 0.17), [False, True])],
)
def test_langley_and_fitch_tell_the_two_effects_apart(random, tips, effects):
    trees = [parse_tree(f"(((a:{x},b:0.1):0.1,c:0.2):0.1,(d:0.1,e:0.1):0.2);") for x in tips]
    trees[1] = trees[1].with_lengths(trees[1].lengths / 2)
    sites = [2000, 4000]
    pieces = [evolve(tree, n, random).symbols for tree, n in zip(trees, sites, strict=True)]
    alignment = Alignment(trees[0].taxa, np.hstack(pieces))
    loci = Data.of(alignment, {"x": np.arange(2000), "y": np.arange(2000, 6000)}).parts
    free = Free.of(GTR, Data.of(alignment), trees[0])
    rows = langley_fitch(free, free.clock()[1], loci)
    assert [row["df"] for row in rows] == [3, 6]
    assert [row["p"] < 0.001 for row in rows] == effects


@pytest.mark.parametrize("taxa", [4, 10, 40])
def test_smoothing_recovers_the_ages_of_a_clock_tree(random, taxa):
    tree = clock_tree(taxa, random)
    heights = np.where(tree.membership(), distances_to_tips(tree), 0).max(axis=1)
    relative = smoothed_ages(tree, *age_limits(tree, []), shortest=1e-9)
    assert relative == pytest.approx(heights / heights[-1], abs=1e-4)
    fixed = [{"taxa": tree.names(tree.clades[taxa]), "age": 100 * heights[taxa]}]
    ages = smoothed_ages(tree, *age_limits(tree, fixed), shortest=1e-9)
    assert ages == pytest.approx(100 * heights, rel=1e-3, abs=1e-9)


def test_smoothing_obeys_bounds_and_refuses_a_contradiction():
    tree = parse_tree("((a:1,b:1):1,c:2);")
    root = {"taxa": ["a", "c"], "age": 10}
    limits = age_limits(tree, [root, {"taxa": ["a", "b"], "min": 7}])
    assert smoothed_ages(tree, *limits, shortest=1e-9)[3:] == pytest.approx([7, 10], abs=1e-3)
    with pytest.raises(UserError, match="no older than a descendant"):
        age_limits(tree, [root, {"taxa": ["a", "b"], "min": 12}])
