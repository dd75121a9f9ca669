import pandas as pd
import pytest

from phylowf.tree.newick import parse_tree
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.verdict import subset_verdict
from phylowf.verdict.words import advice, findings, headline, with_names
from phylowf.workflow.record import Plan, Shape, StagePlan

FIRST, SECOND = "(A,B,(C,(D,E)));", "(A,(B,(D,E)),C);"
USUAL, BETTER = "GTR+G", "GTR+G+D"
CLADE_COLUMNS = [
    "taxa",
    "in_usual",
    "in_recommended",
    "support_usual",
    "support_recommended",
    "status",
    "confidence",
]
LEADS = {"lead_recommended": -5.0, "lead_recommended_sd": 2.0, "p_au_recommended": 0.3}
CHANGED = [
    ("(A,B)", True, False, 100, 2, "artefact", 3),
    ("(A,C)", False, True, 0, 98, "recovered", 96),
    ("(D,E)", True, True, 100, 100, "robust", 99),
]
WEAKENED = [("(A,B)", True, True, 100, 96, "suspect", 30), CHANGED[2]]


def judged(clades=CHANGED, p_au=(0.3,), p_model_fit=0.01, adequate=True, kind="tree", omitted=()):
    best = SECOND if clades is CHANGED else FIRST
    models = [USUAL] if omitted else [USUAL, BETTER]
    model, rows = models[-1], {FIRST: p_au[0]} | {best: 0.9}
    tests = pd.DataFrame({"model": model, "tree": [*rows], "p_au": [*rows.values()]})
    check = {"statistic": "composition_spread", "observed": 90.0, "expected": 30.0}
    mine = {"name": "user 1", "kind": kind, "tree": FIRST, "in_best": best == FIRST}
    symmetry = {"subset": "all", "verdict": "fail", "p_adjusted": 0.001, "effect": 0.02}
    taxa = {"taxon": [*"ABC"], "outlying": [True, False, True], "distance": [0.1, 0.0, 0.2]}
    tables = {
        "subsets": pd.DataFrame([symmetry]),
        "taxa": pd.DataFrame(taxa).assign(subset="all", direction="more G and C"),
        "lrt": pd.DataFrame({"p_corrected": [p_model_fit]}),
        "models": pd.DataFrame({"model": models, "chosen": [name == model for name in models]}),
        "topology_tests": tests.assign(plausible=tests["p_au"] >= 0.05),
        "roots": pd.DataFrame({"model": model, "p_au": p_au}),
        "adequacy": pd.DataFrame([check | {"model": model, "adequate": adequate}]),
        "clades": pd.DataFrame(clades, columns=CLADE_COLUMNS).assign(
            name="", cause="", reason="", doubt="", number=range(1, len(clades) + 1), **LEADS
        ),
        "influence": pd.DataFrame(columns=["taxa", "kind", "locus", "outliers", "set_aside"]),
        "strata": pd.DataFrame({"locus": [""], "stratum": ["all"]}),
        "hypotheses": pd.DataFrame(
            [mine | {"model": name, "p_au": p_au[0], "p_au_rival": None} for name in models]
        ),
    }
    plan = Plan(Shape(5), {"likelihood": StagePlan(omitted=dict.fromkeys(omitted, "too short"))})
    trees = {"reversible": parse_tree(FIRST), "recommended": parse_tree(best)}
    return subset_verdict("all", plan, trees, tables)


@pytest.mark.parametrize(
    ("changes", "tree"),
    [
        ({"clades": WEAKENED}, "same"),
        ({}, "differs"),
        ({"p_au": (0.01, 0.02)}, "differs_significantly"),
        ({"p_au": (0.01, 0.2)}, "differs"),
        ({"clades": WEAKENED, "omitted": ["general_model"]}, "too_few_data"),
        ({"clades": WEAKENED, "kind": "fixed"}, "not_tested"),
    ],
)
def test_whether_the_tree_changes(changes, tree):
    assert judged(**changes).tree == tree


def test_a_tree_that_one_root_spares_is_spared_everywhere():
    rejected, spared = judged(p_au=(0.01, 0.02)), judged(p_au=(0.01, 0.2))
    assert [own.hypotheses[0]["answer"] for own in (rejected, spared)] == [
        "rejected",
        "not_rejected",
    ]
    assert (FIRST in spared.plausible_trees, spared.hypotheses[0]["p_au"]) == (True, 0.2)


def test_a_fixed_tree_is_not_called_recommended():
    found = judged(WEAKENED, kind="fixed")
    assert "It is in the fixed tree." in found.answers[0]["text"]
    assert "recommended" not in " ".join([headline(found), *findings(found), advice(found)])


def test_a_star_is_not_called_the_best_tree():
    found = judged(kind="star")
    assert found.hypotheses[0]["answer"] == "not_tested"
    assert "has no clade, so there was nothing to test" in " ".join(findings(found))


def test_prose_can_call_the_taxa_by_shorter_names():
    text = " ".join(findings(with_names(judged(), {"C": "see"})))
    assert "Farthest out: see and A" in text


def test_a_suspect_clade_is_not_supported_whatever_its_support():
    found = judged(WEAKENED)
    assert (found.recommended_tree, found.supported_tree) == (FIRST, "(A,B,C,(D,E));")
    assert findings(found)[1].startswith("Is A + B a clade? Probably not.")
    assert advice(found).endswith("Rely on its robust clades, and on no other.")


def test_the_supported_tree_has_the_clades_with_high_confidence():
    assert judged().supported_tree == SECOND


def test_an_unsettled_clade_of_both_trees_is_not_supported():
    found = judged([("(A,B)", True, True, 100, 96, "unsettled", 90), CHANGED[2]])
    assert found.supported_tree == "(A,B,C,(D,E));"


def test_a_rejected_clade_is_counted_and_no_support_is_rounded_up_to_95():
    clades = [
        ("(A,B)", True, True, 100, 94.9, "suspect", 30),
        ("(A,E)", False, False, 0, 0, "rejected", 0),
    ]
    text = " ".join(findings(judged([*clades, CHANGED[2]])))
    assert "recommended tree: 1 suspect, 1 robust; not in it: 1 rejected." in text
    assert "(GTR+G) and 94% under GTR+G+D." in text


def test_the_words_name_the_clades_and_the_outlying_taxa():
    found = judged(adequate=False)
    assert (found.usual_model, found.recommended_model, found.taxa) == (USUAL, BETTER, ["C", "A"])
    assert headline(found).endswith("tree: 1 recovered, 1 robust; not in it: 1 artefact.")
    text = " ".join([*findings(found), advice(found)])
    assert "It differs in 1 clade from the tree of the usual model, GTR+G, and the two " in text
    assert "Is A + B a clade? No." in text
    assert "Farthest out: C and A (more G and C)." in text
    assert "Even GTR+G+D does not explain these data fully: the taxa's compositions" in text


@pytest.mark.parametrize(
    ("p", "fit"), [(0.05, "rejected"), (0.06, "not_rejected"), (None, "not_tested")]
)
def test_the_bootstrap_decides_the_models_fit(p, fit):
    assert judged(p_model_fit=p).model_fit == fit


def test_a_verdict_is_read_back_whatever_keys_its_version_had():
    saved = judged().to_json()
    assert Verdict.from_json(saved | {"later": 1}) == judged()
    del saved["model_fit"]
    assert Verdict.from_json(saved).model_fit == "not_tested"
