"""`answers.md`. Its first paragraph stands by itself: the method, the answer and the caveat."""

import re

from phylowf import __version__
from phylowf.errors import in_prose
from phylowf.likelihood.models import model_named
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.phrases import CHALLENGE_WORDS
from phylowf.verdict.words import model_terms, remarks_on_tree

_CHECK = (
    "Look at the sites that are named above, for paralogues, contamination or misalignment. To "
    "repeat the whole analysis without them, add this to the command:"
)
_TERMS = (
    "Support is the percentage of bootstrap replicates that have the clade, with the sites' "
    "log-likelihoods resampled (RELL; Kishino, Miyata and Hasegawa 1990). AU is the approximately "
    "unbiased test (Shimodaira 2002), applied to the trees that the search found. Confidence is "
    "phylowf's estimate of the chance that the clade is true, from its support in all analyses. "
    "In a partitioned analysis, each model is named after that of one partition. "
    "Support without some sites comes from the other sites' log-likelihoods, with no new fit."
)


def answers_markdown(verdict: Verdict, has_outgroup: bool) -> str:
    """`answers.md`."""
    opening = [_method(verdict), *verdict.rivalries[:1], _caveat(verdict)]
    blocks = ["# Answers", *map(_as_text, [" ".join(opening), *verdict.rivalries[1:]])]
    for own in verdict.answers:
        heading = _as_text(f"{own['question']} {own['answer']}.")
        blocks.append(f"**{heading}** {_as_text(own['text'])}")
        if not all(taxon in own["question"] for taxon in own["members"]):
            taxa = own["members"]
            blocks.append(_as_text(f"Its members are {in_prose(taxa, len(taxa))}."))
    if not verdict.answers:
        blocks.append("No clade was named, and none is suspect or an artefact.")
    blocks += ["## The tree as a whole", _as_text(" ".join(remarks_on_tree(verdict)))]
    if not has_outgroup:
        blocks.append("No outgroup was given, so each clade is one side of an unrooted split.")
    models = _as_text(f"The models are {in_prose(verdict.models, 20)}; the first is the usual one.")
    blocks += ["## Terms", _TERMS, f"{models} {model_terms(verdict.models)}"]
    if verdict.checks:
        blocks += ["## Before you publish", _CHECK, "\n".join(f"    {c}" for c in verdict.checks)]
    return "\n\n".join(blocks) + "\n"


def _method(verdict: Verdict) -> str:
    models = [*map(model_named, verdict.models)]
    made = {model.challenge for model in models}
    repeats = [words.manner for challenge, words in CHALLENGE_WORDS.items() if challenge in made]
    if "recoded" in made:
        groups = "amino acids in four groups" if models[0].is_for_protein else "RY coding"
        repeats[-1] += f" ({groups})"
    repeating = f"repeating the analysis {in_prose(repeats, 4)}, and " if repeats else ""
    return (
        f"We tested the tree with phylowf {__version__}, {repeating}looking for loci or stretches "
        "of the alignment on which a clade depends. Support is from resampled site "
        "log-likelihoods (RELL), and confidence is the estimated chance that a clade is true."
    )


def _caveat(verdict: Verdict) -> str:
    return (
        "Even the best-fitting model does not reproduce the composition of these data fully, so "
        "some bias may remain."
    ) * bool(verdict.unexplained)


def _as_text(words: str) -> str:
    """No name is taken for Markdown. An underscore inside a word is safe, and stays bare."""
    marks = r"[\\`*\[\]~$]|[<&](?! )|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(marks, r"\\\g<0>", " ".join(words.split()))
