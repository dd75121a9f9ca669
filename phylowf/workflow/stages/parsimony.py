"""Fitch, Sankoff and probability parsimony."""

from phylowf.workflow.record import Shape, Stage, StagePlan, Step, files
from phylowf.workflow.settings import Setting, Settings, one_of

_FOLDER = "parsimony/{subset}"
_COST = {"type": "number", "minimum": 0}


class ParsimonySettings(Settings):
    unknown = Setting[str](
        "what probability parsimony does with N, ? and gaps", one_of("ignore", "uniform"), "ignore"
    )
    gaps = Setting[str](
        "what a gap is to Fitch and Sankoff parsimony", one_of("missing", "state"), "missing"
    )
    moves = Setting[str](
        "the rearrangements of the Fitch and Sankoff searches", one_of("nni", "spr", "tbr"), "tbr"
    )
    costs = Setting[str | dict[str, float] | None](
        "Sankoff's costs, as a table or as {transition, transversion}",
        {
            "type": ["string", "object"],
            "additionalProperties": False,
            "required": ["transition", "transversion"],
            "properties": {"transition": _COST, "transversion": _COST},
        },
        example={"transition": 2, "transversion": 5},
        is_file=True,
    )


def _plan(shape: Shape, settings: Settings) -> StagePlan:
    if reason := shape.obstacle(taxa=(3, 600), most_cells=4_000_000):
        return StagePlan(reason)
    omitted = {"protein_in_probability_parsimony": "it takes the DNA alone"}
    return StagePlan(omitted=omitted if shape.alphabet == "mixed" else {})


def _check(settings: ParsimonySettings, taxa: tuple[str, ...], states: str) -> None:
    if settings.costs:
        from phylowf.parsimony.costs import cost_matrix

        cost_matrix(settings.costs, f"{states}-" if settings.gaps == "state" else states)


STAGE = Stage(
    name="parsimony",
    title="parsimony",
    order=50,
    settings=ParsimonySettings,
    runs="default",
    plan=_plan,
    parts={"protein_in_probability_parsimony": "the protein loci in probability parsimony"},
    check=_check,
    trees=lambda _: {
        "fitch": f"{_FOLDER}/fitch.nwk",
        "probability_parsimony": f"{_FOLDER}/best.nwk",
    },
    steps=[
        Step(
            "fitch",
            files(
                _FOLDER,
                tsv="classical ancestral_states",
                nwk="fitch fitch_ties fitch_consensus sankoff",
            ),
            ["seed", "gaps", "moves", "costs", "support", "exclude", "fixed_tree"],
        ),
        Step(
            "probability_parsimony",
            files(_FOLDER, tsv="trees edges ancestors cvxpy_check", nwk="best"),
            ["seed", "gaps", "unknown", "exclude", "trees", "fixed_tree"],
            sees=["likelihood", "clock", "distance"],
        ),
    ],
    methods="phylowf.report.methods:parsimony",
)
