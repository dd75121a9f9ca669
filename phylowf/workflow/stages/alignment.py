"""Reading the user's data, cutting out subsets, and planning what each gets."""

from collections.abc import Sequence

from phylowf.workflow.notes import FILE_NOTES, READING_NOTES
from phylowf.workflow.record import PLANNING_SETTINGS, Stage, Step

WRITTEN_SUBSETS = ("all", "pos1", "pos2", "pos3", "pos12", "passing")
_OCCUPANCY = "alignment/occupancy.tsv"


def _targets(subsets: Sequence[str]) -> list[str]:
    """A distance matrix has no subsets."""
    written = [f"alignment/{name}.fasta" for name in subsets if name in WRITTEN_SUBSETS]
    return [FILE_NOTES, *written, *([_OCCUPANCY] if subsets else [])]


STAGE = Stage(
    name="alignment",
    title="the alignment",
    order=10,
    runs="as needed",
    planned_by=["codon_start", "partitions"],
    targets=_targets,
    steps=[
        Step(
            "ingest",
            {
                "alignment": "alignment/all.fasta",
                "occupancy": _OCCUPANCY,
                "summary": "work/summary.json",
                "notes": READING_NOTES,
            },
            [
                "alignment",
                "download",
                "alphabet",
                "exclude",
                "constant_sites",
                "partitions",
                "exclude_loci",
                "min_occupancy",
                "fixed_tree",
            ],
            cost="reading",
        ),
        Step(
            "ingest_matrix",
            {"summary": "work/summary.json"},
            ["distances", "exclude", "fixed_tree"],
            cost="pairs",
        ),
        Step(
            "file_notes",
            {"notes": FILE_NOTES},
            ["trees", "fixed_tree", "dates", "outgroup"],
            is_summary=True,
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
