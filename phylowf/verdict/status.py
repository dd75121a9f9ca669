"""What can be said of a clade. docs/methods.md has the rules."""

from enum import StrEnum

REPLICATES = 1000  # of the bootstrap that gives support
ROBUST_SUPPORT = 0.95


class Status(StrEnum):
    ARTEFACT = "artefact"
    SUSPECT = "suspect"
    RECOVERED = "recovered"
    REJECTED = "rejected"
    ROBUST = "robust"
    UNSETTLED = "unsettled"


DISPUTED = (Status.ARTEFACT, Status.SUSPECT, Status.RECOVERED)

# Notes on a clade, for what its numbers do not show.
WEAKENS = (
    "it loses over half of its lead over some close rival, but is not accused, since its support "
    "is 95 or more or another clade explains the loss"
)
WHOLE_PLACE = (
    "the leads are those of the usual tree's whole arrangement around it, and the clade alone may "
    "be far less behind"
)


def shown_support(percent: float) -> str:
    """A whole number, which never reaches a robust clade's by rounding."""
    least_robust = round(100 * ROBUST_SUPPORT)
    return str(min(round(percent), least_robust - 1) if percent < least_robust else round(percent))
