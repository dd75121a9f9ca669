"""A verdict in plain words. Only a robust clade is ever called safe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isnan
from typing import NamedTuple

from phylowf import SMALL_EFFECT
from phylowf.errors import in_prose, listing
from phylowf.verdict.conclusion import Hypothesis, Verdict
from phylowf.verdict.status import Status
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
_TREE_ANSWERS = {
    "best": "the best tree",
    "not_rejected": "not the best tree, but not rejected",
    "rejected": "rejected",
}
_SUFFIXES = {
    "+G": "+G lets rates differ among sites.",
    "+I": "+I lets some sites be invariable.",
    "+CP": "+CP gives each codon position, as found from the data, its own rate and process.",
    "+D": "+D lets composition differ among lineages.",
    "+H": "+H lets classes of sites have their own branch lengths (heterotachy).",
    "+P": "+P lets each site favour a few states.",
    "+E": "+E does so too, with profiles estimated from these data in place of published ones.",
    "BH": "BH gives each branch a process of its own, and is chosen only as the sole richer model.",
    "recoded:": "A recoded model sees only groups of states, such as purines and pyrimidines.",
}
_MOST_NAMED = 3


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
        tree = _clade_counts(verdict)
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
    """The user's clades, the tree, the accused clades, the assumptions and what is unexplained."""
    paragraphs = [f"{own['question']} {own['answer']}. {own['text']}" for own in verdict.answers]
    named = sum(bool(own["name"]) for own in verdict.answers)  # which come first
    accused, rest = paragraphs[named:][:_MOST_NAMED], len(paragraphs) - named - _MOST_NAMED
    if rest > 0:
        accused.append(f"answers.md has {counted(rest, 'further suspect or artefact clade')}.")
    tree, *remarks = remarks_on_tree(verdict, loci)
    return [*verdict.rivalries, *paragraphs[:named], tree, *accused, *remarks]


def remarks_on_tree(verdict: Verdict, loci: Loci = NO_LOCI) -> list[str]:
    """All the findings but the paragraphs on single clades."""
    found = [
        _tree(verdict),
        *_recovered(verdict),
        *(_on_users_tree(own) for own in verdict.hypotheses if own["kind"] != "clade"),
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


def model_terms(models: Sequence[str]) -> str:
    """What the parts of their names mean."""
    return " ".join(text for part, text in _SUFFIXES.items() if part in " ".join(models))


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


def _on_users_tree(hypothesis: Hypothesis) -> str:
    name, kind, found = hypothesis["name"], hypothesis["kind"], hypothesis["answer"]
    if kind == "star":
        return f"Your tree {name.removeprefix('user ')} has no clade, so there was nothing to test."
    subject = "Your fixed tree" if kind == "fixed" else f"Your tree {name.removeprefix('user ')}"
    if kind == "constraint":
        subject += ", at its best resolution,"
    if found == "best":
        among = " among its neighbours" if kind == "fixed" else ""
        return f"{subject} is the best tree{among}."
    return f"{subject} is {_TREE_ANSWERS[found]} (AU test, {p_value(hypothesis['p_au'])})."


def tree_name(verdict: Verdict) -> str:
    """A tree that the user fixed is judged, but nothing recommends it."""
    return "the fixed tree" if verdict.is_fixed else "the recommended tree"


def _has_statuses(verdict: Verdict) -> bool:
    return len(verdict.models) > 1 and any(verdict.statuses.values())


def _clade_counts(verdict: Verdict) -> str:
    inside = verdict.statuses_in_tree
    if not inside:  # an earlier version's verdict
        return f"clades: {_counts(verdict.statuses)}"
    words = f"clades in {tree_name(verdict)}: {_counts(inside, always='robust')}"
    outside = _counts({status: n - inside[status] for status, n in verdict.statuses.items()})
    return f"{words}; not in it: {outside}" if outside else words


def _counts(statuses: Mapping[str, int], always: str = "") -> str:
    return ", ".join(
        counted(count, status) if status == Status.ARTEFACT else f"{count:,} {status}"
        for status, count in statuses.items()
        if count or status == always
    )


def _tree(verdict: Verdict) -> str:
    usual, model = verdict.usual_model, verdict.recommended_model
    if verdict.tree == "too_few_data":
        return "There are too few sites to test any clade."
    if not _has_statuses(verdict):
        if len(verdict.models) > 1:
            return "The tree has no clade to test."
        return "Whether any clade depends on the usual model's assumptions was not tested."
    counts = f"{_clade_counts(verdict).capitalize()}."
    if verdict.tree == "not_tested":
        return (
            f"{counts} The tree was fixed, so {model} tried it only against rivals one move away."
        )
    source = f"the best under {model}"
    if verdict.is_consensus:
        source = f"the consensus of the analyses that agree with {model}"
    if verdict.set_aside:
        source += f", counted without {in_prose(verdict.set_aside, 4)}"
    origin = f"{counts} That tree is {source}"
    if verdict.tree == "same":
        same = f"the usual model, {usual}, gives the same tree"
        return f"{origin}, the usual model." if usual == model else f"{origin}, and {same}."
    changed = counted(len(verdict.splits) // 2, "clade")
    rejects = "rejects" if verdict.tree == "differs_significantly" else "does not reject"
    moved = [
        " + ".join(taxa) if len(taxa) < 3 else f"{taxa[0]} with {len(taxa) - 1} relatives"
        for taxa in verdict.moved
    ]
    return (
        f"{origin}. It differs in {changed} from the tree of the usual model, {usual}, and the "
        f"two agree after pruning {in_prose(moved, 4)}. Under {model}, the AU test {rejects} the "
        f"usual tree as a whole ({p_value(verdict.p_au)})."
    )


def _recovered(verdict: Verdict) -> Iterator[str]:
    own = [clade for clade in verdict.clades if clade["status"] == Status.RECOVERED]
    # The small ones say most plainly what has changed.
    own.sort(key=lambda clade: len(clade["taxa"]))
    named = [f"{c['description']} (confidence {c['confidence']}%)" for c in own[:_MOST_NAMED]]
    if rest := own[_MOST_NAMED:]:
        named.append(f"and {len(rest)} more")
    if named:
        yield f"Recovered, though the usual model's tree lacks them: {'; '.join(named)}."


def _assumptions(verdict: Verdict) -> str:
    if verdict.assumptions == "untestable" or verdict.effect is None:
        return "The assumptions of the usual models could not be tested on these data."
    effect, p = verdict.effect, p_value(verdict.p)
    size = f"the two most unlike taxa differ in {100 * effect:.1f}% of their composition"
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
        f"{', and '.join(verdict.unexplained)}. So some bias may remain under it."
    )


def advice(verdict: Verdict, loci: Loci = NO_LOCI) -> str:
    """What to do. It holds no names, so its backticks can only mark settings."""
    if verdict.assumptions == "untestable":
        return "Only an alignment in which sequences differ can show whether they hold."
    if _has_statuses(verdict):
        use = "Use the recommended tree"
        if verdict.tree == "not_tested":
            use = f"Give support from {verdict.recommended_model}"
        counts = verdict.statuses_in_tree or verdict.statuses
        if not counts["robust"] and not counts["recovered"]:
            return f"{use}, but no clade in it is robust: treat it as tentative."
        if counts["robust"] == sum(counts.values()):
            return f"{use}. All of its clades are robust."
        if counts["recovered"]:
            return f"{use}. Rely on its robust clades, and give its recovered ones as probable."
        return f"{use}. Rely on its robust clades, and on no other."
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
