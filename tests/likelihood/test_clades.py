"""The whole stage: the choice of model, support, hypotheses and each clade's status."""

from dataclasses import replace

import numpy as np
import pytest

from phylowf.alignment.alphabet import DNA
from phylowf.errors import UserError
from phylowf.likelihood import policy
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.inference.scores import Scores
from phylowf.likelihood.inference.support import support_of
from phylowf.likelihood.models import GTR_G, PAIRS, model_named
from phylowf.likelihood.stage import infer
from phylowf.seeds import generator
from phylowf.studies.convergence import Scenario, evolve_drifting
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tree.enumeration import all_topologies
from phylowf.tree.newick import parse_tree, topology
from tests.examples import aligned
from tests.likelihood.verdicts import judged, row_of, status_of

WITH_DRIFT = [model_named("GTR+G"), model_named("GTR+G+D")]
FIVE = parse_tree("(a:0.1,b:0.1,(c:0.1,(d:0.1,e:0.1):0.1):0.1);")


@pytest.mark.whole_stage
def test_taxa_that_drift_together_are_an_artefact(random):
    true = parse_tree(
        "(o:.3,((x:.6,a:.1):.04,(a1:.1,a2:.1):.2):.02,((y:.6,b:.1):.04,(b1:.1,b2:.1):.2):.02);"
    )
    drift = 1.5 * np.isin(true.edges, [true.taxa.index(name) for name in "xy"])
    alignment = evolve_drifting(Scenario(true, drift), 4000, DNA, random)
    data = Data.of(alignment, outgroup=["o"])
    found = infer(alignment, data, candidates(alignment, data), searches=2)
    model = found.fits["recommended"].model
    assert model.has_drift
    false = row_of(found, "x", "y")
    assert status_of(found, "b1", "b2", "x", "y") == "artefact"
    # Recoded data are misled about the pair too, which stops its verdict short of that.
    assert (false.status, false.confidence, false.support_recoded > 80) == ("suspect", 10, True)
    assert status_of(found, "a1", "a2") == "robust"
    assert found.trees["recommended"] == true
    checks = found.tables["adequacy"].query("statistic == 'composition_spread'")
    assert checks.set_index("model")["adequate"].to_dict() == {model.name: True, "GTR+G": False}


@pytest.mark.whole_stage
def test_the_bacteria_get_their_accepted_tree(dataset):
    alignment = dataset("bacteria_16s")
    data = Data.of(alignment, outgroup=["Apyr"])
    found = infer(alignment, data, candidates(alignment, data), searches=1)
    assert topology(found.trees["reversible"]) == "(Apyr,((Bsub,Drad),Tthe),Tmar);"
    assert topology(found.trees["recommended"]) == "(Apyr,(Bsub,(Drad,Tthe)),Tmar);"
    clades = found.tables["clades"].set_index("taxa")
    assert clades.at["(Bsub,Drad)", "confidence"] < 50 < clades.at["(Drad,Tthe)", "confidence"]
    assert clades.at["(Bsub,Drad)", "cause"] == "lineages"


@pytest.mark.whole_stage
def test_stationary_data_keep_the_usual_model_and_their_clades(random):
    tree = random_tree(9, random, 0.1)
    alignment = evolve(tree, 3000, random, kappa=3, shape=0.7)
    found = judged(alignment)
    assert found.fits["recommended"].model == GTR_G
    assert found.trees["recommended"] == tree
    assert set(found.tables["clades"]["status"]) == {"robust"}


def test_too_few_sites_for_the_general_model_still_give_an_answer(random):
    alignment = evolve(random_tree(10, random, 0.1), 150, random)
    names = [model.name for model in candidates(alignment, Data.of(alignment))]
    assert names == ["GTR+G", "GTR+G+D", "GTR+G+P+D", "GTR+G+H+D", "recoded:GTR+G"]


def test_clades_trees_and_constraints_are_tested(random):
    alignment = evolve(FIVE, 1000, random)
    texts = "(a,c,(b,(d,e)));", "(a,b,c,(d,e));", "(a,d,b,(c,e));", "(a,b,c,d,e);"
    trees = [parse_tree(text) for text in texts]
    hypotheses = Hypotheses(trees, clades={"true": ["d", "e"], "false": ["a", "e"]})
    found = judged(alignment, hypotheses=hypotheses)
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
    assert set(labelled["model"]) == set(found.tables["models"]["model"])


def test_a_fixed_tree_is_kept_and_only_full_fits_are_tested(random):
    alignment, fixed = evolve(FIVE, 500, random), parse_tree("(a,c,(b,(d,e)));")
    found = infer(alignment, Data.of(alignment), PAIRS["equal"], 1, Hypotheses([FIVE], fixed))
    assert set(found.trees.values()) == {fixed}
    tests = found.tests["general"].table.set_index("tree")
    assert tests["plausible"][[topology(FIVE), topology(fixed)]].tolist() == [True, False]
    fitted = found.tables["topologies"].query("model == 'BH'").set_index("tree").loc[tests.index]
    assert set(fitted["fit"]) == {"full"}
    header, first, *_ = found.tests["general"].consel().splitlines()
    assert header == f"{len(tests)} 500"
    assert sum(map(float, first.split()[1:])) == pytest.approx(fitted["log_likelihood"].iloc[0])


def test_data_of_another_alignment_are_refused(random):
    with pytest.raises(UserError, match="not prepared from this alignment"):
        infer(evolve(FIVE, 50, random), Data.of(evolve(FIVE, 60, random)), WITH_DRIFT)


def test_support_is_the_share_of_replicates_that_a_split_wins(random):
    trees = [FIVE, *(parse_tree(t) for t in ("(a,c,(b,(d,e)));", "(a,d,(b,(c,e)));"))]
    noise = random.standard_normal((2, 2000))
    gains = np.vstack(
        [np.zeros(2000), noise - noise.mean(axis=1, keepdims=True) - [[0.015], [0.03]]]
    )
    support = support_of(Scores(trees, gains.astype(np.float32), np.ones(2000)), seed=1)
    winners = (random.multinomial(2000, np.full(2000, 1 / 2000), 4000) @ gains.T).argmax(axis=1)
    for split in FIVE.splits.union(*(tree.splits for tree in trees)):
        has_split = np.array([split in tree.splits for tree in trees])
        assert support[split] == pytest.approx(has_split[winners].mean(), abs=0.05)


def heterotachous_quartet(sites, random):
    """The true split parts a and x from b and y."""
    one = evolve(parse_tree("(x:.75,a:.05,(y:.75,b:.05):.05);"), sites // 2, random)
    two = evolve(parse_tree("(x:.05,a:.75,(y:.05,b:.75):.05);"), sites // 2, random)
    return replace(one, symbols=np.hstack([one.symbols, two.symbols])[:, random.permutation(sites)])


def drifting_quartet(sites, random):
    true = parse_tree("((x:.5,a:.1):.02,(y:.5,b:.1):.02);").beside()
    drift = 1.5 * np.isin(true.edges, [true.taxa.index(name) for name in "xy"])
    return evolve_drifting(Scenario(true, drift), sites, DNA, random)


@pytest.mark.whole_stage
def test_heterotachy_gets_the_true_quartet():
    found = [judged(heterotachous_quartet(2000, generator(n, "heterotachy"))) for n in range(20)]
    assert sum(topology(own.trees["recommended"]) == "(a,(b,y),x);" for own in found) >= 18
    assert "rates" in set(found[0].tables["clades"]["cause"])


@pytest.mark.whole_stage
@pytest.mark.parametrize("sites", [2000, 12_000, 100_000])
@pytest.mark.parametrize("quartet", [heterotachous_quartet, drifting_quartet])
def test_a_false_clade_does_not_turn_robust_as_sites_are_added(random, quartet, sites):
    status = status_of(judged(quartet(sites, random)), "x", "y")
    assert status in ("artefact", "suspect") or (status, sites) == ("unsettled", 2000)


@pytest.mark.whole_stage
def test_the_richer_models_do_not_quite_overturn_what_recoded_data_keep(random):
    clades = judged(heterotachous_quartet(12_000, random)).tables["clades"].set_index("in_usual")
    usual, rival = clades.loc[True], clades.loc[False]
    assert usual["support_recoded"] > 80 > usual["support_heterotachy"]
    assert (usual["status"], rival["status"]) == ("suspect", "unsettled")
    assert 10 <= usual["confidence"] < rival["confidence"] < 80
    assert "recoded data still give it" in usual["reason"]


@pytest.mark.whole_stage
def test_recoded_support_that_falls_short_of_full_dissent_still_bounds_a_rival(random, monkeypatch):
    monkeypatch.setattr(policy, "RECODED_DISSENT", (0.5, 1.1))
    clades = judged(heterotachous_quartet(12_000, random)).tables["clades"].set_index("in_usual")
    dissent = (clades.loc[True, "support_recoded"] - 50) / 60
    assert clades.loc[False, "confidence"] == pytest.approx(100 - 25 * dissent, abs=1)


@pytest.mark.parametrize("names", [["GTR+G"], ["GTR+G", "GTR+I"], ["GTR+G", "GTR+G+D"]])
def test_no_clade_is_robust_under_models_that_leave_out_a_challenge(random, names):
    alignment = evolve(FIVE, 1000, random)
    clades = infer(alignment, Data.of(alignment), [*map(model_named, names)]).tables["clades"]
    assert set(clades["status"]) == {"unsettled"}
    assert clades["reason"].str.contains("did not test it for .*heterotachy").all()


def test_one_site_makes_nothing_robust():
    clades = judged(aligned(a="A", b="A", c="C", d="C")).tables["clades"]
    assert (set(clades["status"]), set(clades["doubt"])) == ({"unsettled"}, {"few_sites"})


def test_a_clade_without_signal_is_not_accused(random):
    found = judged(evolve(parse_tree("(a:0.1,b:0.1,(c:0.1,d:0.1):0.0001);"), 1000, random))
    assert set(found.tables["clades"]["status"]) == {"unsettled"}
    assert found.tables["clades"]["confidence"].max() < 95


def test_a_saturated_branch_is_said_and_makes_nothing_robust(random, monkeypatch):
    # The likelihood is flat long before the real bound, and a fit may stop anywhere there.
    monkeypatch.setattr(policy, "SATURATED_BRANCH", 2.0)
    alignment = evolve(FIVE, 600, random)
    symbols = alignment.symbols.copy()
    # Always unlike its sister, which no finite branch can explain.
    symbols[4] = np.frombuffer(bytes(symbols[3]).translate(bytes.maketrans(b"ACGT", b"CGTA")), "B")
    clades = judged(replace(alignment, symbols=symbols)).tables["clades"]
    assert clades["note"].str.contains("the data do not bound it").all()
    assert "robust" not in set(clades["status"])


def test_gene_trees_that_contradict_a_clade_keep_it_from_being_robust(random):
    genes = [parse_tree("(a,c,(b,(d,e)));")] * 10
    found = judged(evolve(FIVE, 1000, random), gene_trees=genes)
    assert (status_of(found, "a", "b"), status_of(found, "d", "e")) == ("unsettled", "robust")


def test_another_programs_tree_is_judged_beside_its_own_support(random):
    theirs = parse_tree("(a,c,(b,(d,e)));")
    hypotheses = Hypotheses(usual=theirs, given_support=dict.fromkeys(theirs.splits, 88.0))
    found = judged(evolve(FIVE, 1000, random), hypotheses=hypotheses)
    clades = found.tables["clades"].set_index("taxa")
    assert (found.trees["reversible"], found.trees["recommended"]) == (theirs, FIVE)
    assert clades.loc["(a,c)", ["in_usual", "support_given"]].tolist() == [True, 88]
    assert clades.at["(a,c)", "confidence"] < 10


def test_a_constraint_on_some_taxa_leaves_the_others_free(random):
    alignment = evolve(FIVE, 1000, random)
    trees = [parse_tree(text) for text in ("(a,b,(d,e));", "(a,d,(b,e));")]
    table = judged(alignment, hypotheses=Hypotheses(trees)).tables["hypotheses"]
    agrees, conflicts = table.query("model == 'GTR+G'").itertuples()
    assert (agrees.tree, agrees.lead) == (topology(FIVE), 0)
    allowed = [t for t in all_topologies(FIVE.taxa) if t.restricted_to(0b11011) == trees[1]]
    scores = [fit_tree(GTR_G, Data.of(alignment), tree).score for tree in (FIVE, *allowed)]
    assert conflicts.lead == pytest.approx(max(scores[1:]) - scores[0], abs=0.05)
