"""A verdict in plain words. Only a robust clade is ever called safe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf, isnan
from typing import NamedTuple

from phylowf import SMALL_EFFECT
from phylowf.errors import in_prose, listing
from phylowf.verdict.conclusion import DisputedClade, Hypothesis, Verdict
from phylowf.verdict.status import shown_support
from phylowf.workflow.registry import TITLES

_ASSUMPTIONS = {
    "hold": "no violation of the usual assumptions was found",
    "violated": "the usual assumptions are violated",
    "untestable": "the usual assumptions could not be tested",
}
# For a verdict that has no clades.
_TREE = {
    "same": "both models give one tree",
    "differs": "the tree changes without them, but not significantly",
    "differs_significantly": "the tree changes significantly without them",
    "not_tested": "the tree was not tested",
    "too_few_data": "there are too few sites to test the tree",
}
_ANSWERS = {
    "supported": "It is in the best tree, and the AU test rejects every tree found without it",
    "best": "It is in the best tree, but the AU test does not reject every tree without it",
    "not_rejected": "It is not in the best tree, but the AU test does not reject it",
    "rejected": "The AU test rejects every tree found with it",
}
_TREE_ANSWERS = {
    "best": "the best tree",
    "not_rejected": "not the best tree, but not rejected",
    "rejected": "rejected",
}
_MOST_NAMED = 3
_BELIEVED = 70  # support


class Loci(NamedTuple):
    failing: Sequence[str] = ()
    total: int = 0
    passing: int = 0


NO_LOCI = Loci()


def headline(verdict: Verdict) -> str:
    words = _ASSUMPTIONS[verdict.assumptions]
    if verdict.taxa:
        words += f" (most by {in_prose(verdict.taxa, 3)})"
    tree = _TREE[verdict.tree]
    if _has_statuses(verdict):
        tree = f"clades under {verdict.recommended_model}: {_counts(verdict)}"
    return " ".join([f"{words}; {tree}.", *omissions(verdict)])


def omissions(verdict: Verdict) -> list[str]:
    """A sentence for each reason why something was left out."""
    by_reason: dict[str, list[str]] = {}
    for stage, reason in verdict.skipped.items():
        by_reason.setdefault(reason, []).append(TITLES.get(stage, stage))
    if verdict.taxa_without_data:
        by_reason["no data in this subset"] = [listing(verdict.taxa_without_data)]
    return [f"Left out: {in_prose(what, 10)} ({reason})." for reason, what in by_reason.items()]


def findings(verdict: Verdict, loci: Loci = NO_LOCI) -> list[str]:
    """The clades, the user's hypotheses, the assumptions, and what is unexplained."""
    found = [
        _tree(verdict),
        *_disputes(verdict),
        *map(answer, verdict.hypotheses),
        " ".join(filter(None, [_assumptions(verdict), _outliers(verdict), _causes(verdict, loci)])),
        _adequacy(verdict),
    ]
    return [sentence for sentence in found if sentence]


def with_names(verdict: Verdict, names: Mapping[str, str]) -> Verdict:
    """For prose, with other names for the taxa that it speaks of."""
    return replace(
        verdict,
        taxa=[names.get(taxon, taxon) for taxon in verdict.taxa],
        moved=[[names.get(taxon, taxon) for taxon in taxa] for taxa in verdict.moved],
        directions={names.get(taxon, taxon): way for taxon, way in verdict.directions.items()},
    )


def p_value(p: float | None) -> str:
    if p is None:
        return "no p-value"
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def short_p(p: float | None) -> str:
    """For a table's cell."""
    if p is None or isnan(p):
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def answer(hypothesis: Hypothesis) -> str:
    name, kind, found = hypothesis["name"], hypothesis["kind"], hypothesis["answer"]
    if kind == "star":
        return f"Your tree {name.removeprefix('user ')} has no clade, so there was nothing to test."
    if found == "not_tested":
        return f"Your clade {name} was not tested: too few taxa on one side of it have data here."
    p = p_value(hypothesis["p_au_rival" if found in ("supported", "best") else "p_au"])
    if kind == "clade":
        return (
            f"Your clade {name} is {'an ' if hypothesis['status'] == 'artefact' else ''}"
            f"{hypothesis['status']}, with support {shown_support(hypothesis['support'] or 0)}. "
            f"{_ANSWERS[found]} ({p})."
        )
    subject = "Your fixed tree" if kind == "fixed" else f"Your tree {name.removeprefix('user ')}"
    if kind == "constraint":
        subject += ", at its best resolution,"
    if found == "best":
        among = " among its neighbours" if kind == "fixed" else ""
        return f"{subject} is the best tree{among}."
    return f"{subject} is {_TREE_ANSWERS[found]} (AU test, {p})."


def _has_statuses(verdict: Verdict) -> bool:
    return len(verdict.models) > 1 and any(verdict.statuses.values())


def _counts(verdict: Verdict) -> str:
    counts = {"robust": 0} | {status: n for status, n in verdict.statuses.items() if n}
    words = {status: f"{n:,} {status}" for status, n in counts.items()}
    if "artefact" in words:
        words["artefact"] = counted(counts["artefact"], "artefact")
    return ", ".join(words[status] for status in verdict.statuses if status in words)


def _tree(verdict: Verdict) -> str:
    usual, model = verdict.usual_model, verdict.recommended_model
    if verdict.tree == "too_few_data":
        return "There are too few sites to test any clade."
    if not _has_statuses(verdict):
        if len(verdict.models) > 1:
            return "The tree has no clade to test."
        return "Whether any clade depends on the usual model's assumptions was not tested."
    counts = f"Clades: {_counts(verdict)}."
    if usual == model:
        others = in_prose(verdict.models[1:])
        return f"{counts} The usual model, {usual}, fits best by AIC, ahead of {others}."
    fits = f"{counts} {model} fits better than the usual model, {usual}"
    if verdict.tree == "not_tested":
        return f"{fits}. The tree was fixed, so only rivals one move away were tried."
    if verdict.tree == "same":
        return f"{fits}, and gives the same tree."
    changed = counted(sum(split["model"] == model for split in verdict.splits), "clade")
    rejects = "and rejects" if verdict.tree == "differs_significantly" else "but does not reject"
    moved = [
        " + ".join(taxa) if len(taxa) < 3 else f"{taxa[0]} with {len(taxa) - 1} relatives"
        for taxa in verdict.moved
    ]
    return (
        f"{fits}. It changes {changed} by moving {in_prose(moved, 4)}, {rejects} the usual tree "
        f"as a whole (AU test, {p_value(verdict.p_au)})."
    )


def _disputes(verdict: Verdict) -> Iterator[str]:
    openings = {
        "artefact": "Artefacts, which the better model gives up",
        "suspect": "Suspect, since over half of their lead goes",
        "recovered": "Recovered in the artefacts' place",
    }
    for status, opening in openings.items():
        own = [clade for clade in verdict.clades if clade["status"] == status]
        # Of the clades that a model believes, the small ones say most plainly what has changed.
        own.sort(key=lambda clade: len(clade["taxa"]) if _is_believed(clade) else inf)
        named = [
            f"{clade['description']} (clade {clade['number']}: support "
            f"{shown_support(clade['support_usual'])}, then "
            f"{shown_support(clade['support_recommended'])})"
            for clade in own[:_MOST_NAMED]
        ]
        if rest := own[_MOST_NAMED:]:
            named.append(f"and {len(rest)} more")
        if named:
            yield f"{opening}: {'; '.join(named)}."


def _is_believed(clade: DisputedClade) -> bool:
    return max(clade["support_usual"], clade["support_recommended"]) >= _BELIEVED


def _assumptions(verdict: Verdict) -> str:
    if verdict.assumptions == "untestable" or verdict.effect is None:
        return "The assumptions of the usual models could not be tested on these data."
    effect, p = verdict.effect, p_value(verdict.p)
    size = f"the two most unlike compositions are {100 * effect:.1f} percentage points apart"
    if verdict.assumptions == "hold":
        return f"No violation of the usual models' assumptions was found ({p}); {size}."
    judged = ", which is a small difference" if effect < SMALL_EFFECT else ""
    return f"These data break the usual models' assumptions ({p}): {size}{judged}."


def _outliers(verdict: Verdict) -> str:
    """Taxa that lean the same way are named together, with the farthest one's direction."""
    groups: dict[str, list[str]] = {}
    for taxon, direction in verdict.directions.items():
        alike = (known for known in groups if _lean_alike(known, direction))
        groups.setdefault(next(alike, direction), []).append(taxon)
    words = [f"{in_prose(taxa, 4)} ({direction})" for direction, taxa in groups.items()]
    return f"Farthest out: {'; '.join(words[:_MOST_NAMED])}." if words else ""


def _lean_alike(first: str, second: str) -> bool:
    these, those = ({c for c in text.partition(";")[0] if c.isupper()} for text in (first, second))
    return 2 * len(these & those) >= len(these | those)


def _causes(verdict: Verdict, loci: Loci) -> str:
    if loci.failing:
        fail = "fail on their own" if len(loci.failing) > 1 else "fails on its own"
        return f"{len(loci.failing):,} of {loci.total:,} loci {fail} ({listing(loci.failing, 3)})."
    if verdict.assumptions == "hold" and verdict.model_fit == "rejected":
        return (
            f"One reversible model still does not fit ({p_value(verdict.p_model_fit)}), which a "
            "mixture of unlike sites can also cause."
        )
    return ""


def _adequacy(verdict: Verdict) -> str:
    if not verdict.unexplained:
        return ""
    even = "Even " if verdict.recommended_model != verdict.usual_model else ""
    return (
        f"{even}{verdict.recommended_model} does not explain these data fully: "
        f"{', and '.join(verdict.unexplained)}. An artefact that it shares would go unseen."
    )


def advice(verdict: Verdict, loci: Loci = NO_LOCI) -> str:
    """What to do. It holds no names, so its backticks can only mark settings."""
    model = verdict.recommended_model
    if verdict.assumptions == "untestable":
        return "Only an alignment in which sequences differ can show whether they hold."
    if _has_statuses(verdict):
        use = "Use" if verdict.tree != "not_tested" else "Give support from"
        if not verdict.statuses["robust"]:
            return f"{use} the {model} tree, but no clade in it is robust: treat it as tentative."
        if not any(n for s, n in verdict.statuses.items() if s not in ("robust", "rejected")):
            return f"{use} the {model} tree. All of its clades are robust."
        return f"{use} the {model} tree. Rely on its robust clades, and on no other."
    caution = "Distrust groups of taxa with like composition. " * (verdict.assumptions != "hold")
    if len(verdict.models) > 1:
        return "A tree needs four taxa to have a clade."
    if "likelihood" in verdict.skipped:
        if loci.failing and loci.passing:
            return f"{caution}The subset `passing` has the loci in which no violation was found."
        return caution.strip() or "These tests speak against no usual model."
    if verdict.tree == "too_few_data":
        return f"{caution}With the default `rates` and `models`, a few hundred sites will do."
    return f"{caution}To test the clades, run the stage `likelihood` with `models: auto`."
