"""The matched-pairs tests."""

from phylowf.alignment.genetic_codes import NUMBERS, GeneticCode
from phylowf.workflow.notes import SUBSET_NOTES
from phylowf.workflow.record import Shape, Stage, StagePlan, Step, files
from phylowf.workflow.settings import TEXT, Setting, Settings, one_of

_CODE = one_of(*NUMBERS)
_PASSING = {"nexus": "alignment/passing.nex", "raxml": "alignment/passing.partitions"}


class SymmetrySettings(Settings):
    genetic_code = Setting[GeneticCode](
        "NCBI's number of the genetic code, or that number for each locus",
        {
            "type": ["integer", "object"],
            "if": {"type": "integer"},
            "then": _CODE,
            "propertyNames": TEXT,
            "additionalProperties": _CODE,
        },
        1,
    )
    pairs = Setting[str](
        "whose pairs of taxa are listed in symmetry/pairs.tsv", one_of("main", "all"), "main"
    )


def _plan(shape: Shape, settings: Settings) -> StagePlan:
    return StagePlan("" if shape.alphabet else "a distance matrix has no sequences")


STAGE = Stage(
    name="symmetry",
    title="the symmetry tests",
    order=20,
    settings=SymmetrySettings,
    runs="always",
    plan=_plan,
    targets=lambda subsets: list(_PASSING.values()) if "passing" in subsets else [],
    steps=[
        Step(
            "symmetry",
            files("symmetry", tsv="pairs subsets taxa") | {"notes": SUBSET_NOTES},
            ["codon_start", "partitions", "genetic_code", "pairs"],
            cost="pairs",
        ),
        Step("passing_partitions", _PASSING, ["codon_start", "partitions"], is_target=False),
    ],
    section="phylowf.report.assumptions:section",
)
