"""The phrases that a clade's reason, its answer and the account of the method have in common."""

from typing import NamedTuple


class Challenge(NamedTuple):
    """
    Attributes:
        subject: What a clade was tested for.
        condition: When it has some support.
        manner: How the analysis was repeated.
    """

    subject: str
    condition: str
    manner: str


CHALLENGE_WORDS = {
    "drift": Challenge(
        "composition by lineage",
        "when composition may differ among lineages",
        "with composition free to differ among lineages",
    ),
    "profiles": Challenge(
        "composition by site",
        "when it may differ among sites as well",
        "with composition free to differ among sites too",
    ),
    "heterotachy": Challenge(
        "heterotachy",
        "when rates may shift among lineages (heterotachy)",
        "under a model of heterotachy",
    ),
    "recoded": Challenge("recoded data", "on recoded data", "on recoded data"),
}


def columns_named(first: int, last: int, locus: str | None) -> str:
    return f"columns {first:,} to {last:,}" + f" in {locus}" * bool(locus)
