"""What can be said of a clade. docs/methods.md has the rules."""

import math
from collections.abc import Sequence
from enum import StrEnum

# The confidence that each status needs.
ROBUST_FROM, RECOVERED_FROM, ACCUSED_BELOW, ARTEFACT_BELOW = 0.95, 0.8, 1 / 3, 0.1
HIGH_SUPPORT = 95


class Status(StrEnum):
    ARTEFACT = "artefact"
    SUSPECT = "suspect"
    RECOVERED = "recovered"
    REJECTED = "rejected"
    ROBUST = "robust"
    UNSETTLED = "unsettled"


ACCUSED = (Status.ARTEFACT, Status.SUSPECT)
DISPUTED = (*ACCUSED, Status.RECOVERED)
# Colour-blind readers can tell them apart, and all are dark enough for text.
COLOURS = {
    Status.ARTEFACT: "#D55E00",
    Status.SUSPECT: "#B87A00",
    Status.RECOVERED: "#0072B2",
    Status.REJECTED: "#D55E00",
    Status.ROBUST: "#222222",
    Status.UNSETTLED: "#707070",
}


class Doubt(StrEnum):
    """Why a clade is not robust."""

    INFLUENCE = "influence"  # it hangs on a few loci or stretches
    NO_OVERLAP = "no_overlap"
    FEW_SITES = "few_sites"
    GENE_TREES = "gene_trees"
    OUTLIER = "outlier"  # its taxa share a stretch that does not belong in its columns
    COMPOSITION = "composition"
    RATES = "rates"
    OUTGROUP = "outgroup"
    DISAGREEMENT = "disagreement"
    WEAK_SIGNAL = "weak_signal"
    INCOMPLETE = "incomplete"  # the user's models leave out some challenge
    FLAWED_FIT = "flawed_fit"


# The doubts that the confidence cannot see, and which therefore cap it.
FORBIDDING = (
    Doubt.INFLUENCE, Doubt.NO_OVERLAP, Doubt.FEW_SITES, Doubt.GENE_TREES, Doubt.OUTLIER,
    Doubt.FLAWED_FIT,
)  # fmt: skip


def in_percent(confidence: float) -> int:
    """Rounded down, so that it crosses a status's bound when the status does; and never certain."""
    return min(math.floor(100 * confidence + 1e-9), 99)


def shown_range(percents: Sequence[float], form: str = "{} to {}") -> str:
    low, high = shown_support(min(percents)), shown_support(max(percents))
    return f"{high}%" if low == high else f"{form.format(low, high)}%"


def shown_support(percent: float) -> str:
    """A whole number, which never reaches `HIGH_SUPPORT` by rounding."""
    return str(min(round(percent), HIGH_SUPPORT - 1) if percent < HIGH_SUPPORT else round(percent))
