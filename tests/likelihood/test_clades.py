"""The whole stage: the choice of model, support, hypotheses and each clade's status."""

import numpy as np
import pytest

from phylowf.alignment.alphabet import DNA
from phylowf.errors import UserError
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.inference.clades import Contest, statuses
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.inference.support import split_support
from phylowf.likelihood.models import PAIRS, model_named
from phylowf.likelihood.stage import infer
from phylowf.studies.convergence import Scenario, evolve_drifting
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.groups import group_names
from phylowf.tree.newick import parse_tree, topology
from phylowf.verdict.status import Status

WITH_DRIFT = [model_named("GTR+G"), model_named("GTR+G+D")]
FIVE = parse_tree("(a:0.1,b:0.1,(c:0.1,(d:0.1,e:0.1):0.1):0.1);")


def status_of(found, *names):
    clades = found.tables["clades"]
    (status,) = clades["status"][[{*group_names(taxa)} == {*names} for taxa in clades["taxa"]]]
    return status


def test_taxa_that_drift_together_are_an_artefact(random):
    true = parse_tree(
        "(o:.3,((x:.6,a:.1):.04,(a1:.1,a2:.1):.2):.02,((y:.6,b:.1):.04,(b1:.1,b2:.1):.2):.02);"
    )
    drift = 1.5 * np.isin(true.edges, [true.taxa.index(name) for name in "xy"])
    alignment = evolve_drifting(Scenario(true, drift), 4000, DNA, random)
    data = Data.of(alignment, outgroup=["o"])
    found = infer(alignment, data, candidates(alignment, data), searches=2)
    assert found.fits["recommended"].model.name == "GTR+G+P+D"
    assert status_of(found, "x", "y") == "artefact"
    assert status_of(found, "a1", "a2") == "robust"
    assert found.trees["recommended"] == true
    checks = found.tables["adequacy"].query("statistic == 'composition_spread'")
    assert checks.set_index("model")["adequate"].to_dict() == {"GTR+G+P+D": True, "GTR+G": False}


def test_the_bacteria_get_their_accepted_tree(dataset):
    alignment = dataset("bacteria_16s")
    data = Data.of(alignment, outgroup=["Apyr"])
    found = infer(alignment, data, candidates(alignment, data), searches=1)
    assert topology(found.trees["reversible"]) == "(Apyr,((Bsub,Drad),Tthe),Tmar);"
    assert topology(found.trees["recommended"]) == "(Apyr,(Bsub,(Drad,Tthe)),Tmar);"
    assert status_of(found, "Bsub", "Drad") != "robust"


def test_stationary_data_keep_the_usual_model_and_their_clades(random):
    tree = random_tree(9, random, 0.1)
    alignment = evolve(tree, 3000, random, kappa=3, shape=0.7)
    found = infer(alignment, Data.of(alignment), WITH_DRIFT, searches=1)
    assert found.tables["models"]["chosen"].tolist() == [True, False]
    assert found.trees["recommended"] == tree
    assert set(found.tables["clades"]["status"]) == {"robust"}


def test_too_few_sites_for_the_general_model_still_give_an_answer(random):
    alignment = evolve(random_tree(10, random, 0.1), 150, random)
    names = [model.name for model in candidates(alignment, Data.of(alignment))]
    assert names == ["GTR+G", "GTR+G+D", "GTR+G+P", "GTR+G+P+D"]


def test_clades_trees_and_constraints_are_tested(random):
    alignment = evolve(FIVE, 1000, random)
    texts = "(a,c,(b,(d,e)));", "(a,b,c,(d,e));", "(a,d,b,(c,e));", "(a,b,c,d,e);"
    trees = [parse_tree(text) for text in texts]
    hypotheses = Hypotheses(trees, clades={"true": ["d", "e"], "false": ["a", "e"]})
    found = infer(alignment, Data.of(alignment), WITH_DRIFT, 1, hypotheses)
    assert (status_of(found, "d", "e"), status_of(found, "a", "e")) == ("robust", "rejected")
    answers = found.tables["hypotheses"].query("model == 'GTR+G'").set_index("name")
    assert answers["kind"].tolist() == [
        "clade",
        "clade",
        "tree",
        "constraint",
        "constraint",
        "star",
    ]
    assert (answers["p_au"] >= 0.05).tolist() == [True, False, False, True, False, True]
    assert answers.at["user 2", "tree"] == topology(FIVE)
    assert answers.at["true", "p_au_rival"] < 0.05
    labelled = found.tables["topologies"].query("label == 'user 1'")
    assert set(labelled["model"]) == {"GTR+G", "GTR+G+D"}


def test_a_fixed_tree_is_kept_and_only_full_fits_are_tested(random):
    alignment, fixed = evolve(FIVE, 500, random), parse_tree("(a,c,(b,(d,e)));")
    found = infer(alignment, Data.of(alignment), PAIRS["equal"], 1, Hypotheses([FIVE], fixed))
    assert set(found.trees.values()) == {fixed}
    tests = found.tests["general"].table.set_index("tree")
    assert tests["plausible"][[topology(FIVE), topology(fixed)]].tolist() == [True, False]
    fitted = found.tables["topologies"].query("model == 'BH'").set_index("tree").loc[tests.index]
    assert set(fitted["fit"]) == {"full"}
    header, first, *_ = found.tests["general"].consel.splitlines()
    assert header == f"{len(tests)} 500"
    assert sum(map(float, first.split()[1:])) == pytest.approx(fitted["log_likelihood"].iloc[0])


def test_data_of_another_alignment_are_refused(random):
    with pytest.raises(UserError, match="not prepared from this alignment"):
        infer(evolve(FIVE, 50, random), Data.of(evolve(FIVE, 60, random)), WITH_DRIFT)


def test_support_is_the_share_of_replicates_that_a_split_wins(random):
    rivals = [parse_tree(t) for t in ("(a,c,(b,(d,e)));", "(a,d,(b,(c,e)));")]
    noise = random.standard_normal((2, 2000))
    gains = noise - noise.mean(axis=1, keepdims=True) - [[0.015], [0.03]]
    support = split_support(FIVE, rivals, gains.astype(np.float32), np.ones(2000), seed=1)
    totals = random.multinomial(2000, np.full(2000, 1 / 2000), 4000) @ gains.T
    winners = np.column_stack([np.zeros(4000), totals]).argmax(axis=1)
    for split in FIVE.splits.union(*(rival.splits for rival in rivals)):
        has_split = np.array([split in tree.splits for tree in (FIVE, *rivals)])
        assert support[split] == pytest.approx(has_split[winners].mean(), abs=0.05)


@pytest.mark.parametrize(
    ("usual", "recommended", "support", "expected"),
    [
        (100, 90, 0.99, Status.ROBUST),
        (100, 90, 0.94, Status.UNSETTLED),
        (100, 20, 0.94, Status.SUSPECT),
        (100, 20, 0.95, Status.UNSETTLED),
        (100, -5, 0.3, Status.ARTEFACT),
        (100, -5, 0.6, Status.ARTEFACT),
        (50, -5, 0.3, Status.ARTEFACT),
        (50, -5, 0.6, Status.UNSETTLED),  # less than three deviations, and most replicates keep it
        (5, -5, 0.3, Status.UNSETTLED),  # a shift of less than two deviations
    ],
)
def test_the_rules_for_a_status(random, usual, recommended, support, expected):
    quartet, rival = parse_tree("(a,b,(c,d));"), parse_tree("(a,c,(b,d));")
    noise = 0.5 * random.standard_normal((2, 1000))
    leads = noise - noise.mean(axis=1, keepdims=True) + np.array([[usual], [recommended]]) / 1000
    (split,), (other,) = quartet.splits, rival.splits
    contests = {split: Contest(quartet, rival, *leads, np.ones(1000))}
    if recommended < 0:
        contests[other] = Contest(rival, quartet, *-leads, np.ones(1000))
    supports = {split: support, other: 1 - support}
    found = statuses(contests, quartet, quartet if recommended > 0 else rival, supports)
    assert found[split] is expected
    assert (found.get(other) is Status.RECOVERED) == (expected is Status.ARTEFACT and support < 0.5)


@pytest.mark.parametrize(("support", "expected"), [(0.8, Status.UNSETTLED), (0.4, Status.SUSPECT)])
def test_a_clade_that_a_far_rival_only_passes_is_spared(random, support, expected):
    near, far = parse_tree("(a,c,(b,(d,e)));"), parse_tree("(a,d,(e,(b,c)));")
    (culprit,), (passed,) = FIVE.splits - near.splits, FIVE.splits & near.splits
    noise = 0.5 * random.standard_normal((2, 1000))
    leads = noise - noise.mean(axis=1, keepdims=True) + np.array([[0.1], [0.01]])
    rivals = {culprit: near, passed: far}
    contests = {s: Contest(FIVE, rival, *leads, np.ones(1000)) for s, rival in rivals.items()}
    found = statuses(contests, FIVE, FIVE, {culprit: 0.6, passed: support})
    assert found == {culprit: Status.SUSPECT, passed: expected}
