"""Reading the user's data, cutting out subsets, and planning what each gets."""

from phylowf.workflow.notes import READING_NOTES
from phylowf.workflow.record import PLANNING_SETTINGS, Stage, Step

WRITTEN_SUBSETS = ("all", "pos1", "pos2", "pos3", "pos12", "passing")

STAGE = Stage(
    name="alignment",
    title="the alignment",
    order=10,
    runs="as needed",
    planned_by=["codon_start", "partitions"],
    targets=lambda subsets: [f"alignment/{s}.fasta" for s in subsets if s in WRITTEN_SUBSETS],
    steps=[
        Step(
            "ingest",
            {
                "alignment": "alignment/all.fasta",
                "summary": "work/summary.json",
                "notes": READING_NOTES,
            },
            ["alignment", "download", "alphabet", "exclude", "constant_sites"],
            cost="reading",
        ),
        Step(
            "ingest_matrix",
            {"summary": "work/summary.json"},
            ["distances", "exclude"],
            cost="pairs",
        ),
        Step(
            "subset",
            {"sequences": "alignment/{subset}.fasta", "alphabet": "work/{subset}/alphabet.json"},
            ["codon_start", "partitions"],
        ),
        # Every subset has a comparison, so to see that is to see which subsets there are.
        Step(
            "plan",
            {"plans": "work/plans.json", "standard_subsets": "work/subsets.json"},
            PLANNING_SETTINGS,
            sees=["comparison"],
            cost="reading",
        ),
    ],
)
