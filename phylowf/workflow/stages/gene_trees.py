"""A tree for each locus, and each clade's gene concordance."""

from phylowf.workflow.record import Shape, Stage, StagePlan, Step, files
from phylowf.workflow.stages.likelihood import LikelihoodSettings, obstacle


def _plan(shape: Shape, settings: LikelihoodSettings) -> StagePlan:
    from phylowf.workflow.plan import locus_batches

    if not shape.loci:
        return StagePlan("it needs `partitions`, or a folder of loci")
    batches = locus_batches(shape, settings.searches, settings.batch_seconds)
    return StagePlan(obstacle(shape), batches={"locus_trees": batches})


STAGE = Stage(
    name="gene_trees",
    title="the gene trees",
    order=35,
    settings=LikelihoodSettings,
    needs=["likelihood"],
    first_subset_only=True,
    plan=_plan,
    steps=[
        Step(
            "locus_trees",
            {"found": "work/{subset}/locus_trees.{batch}-of-{batches}.json"},
            ["seed", "outgroup", "searches", "codon_start", "partitions"],
            is_target=False,
        ),
        Step(
            "gene_trees",
            files("gene_trees", trees="usual recommended", tsv="loci concordance"),
            ["seed"],
            sees=["gene_trees"],  # and so which subset has it
            cost="reading",
        ),
    ],
    section="phylowf.report.genes:section",
    methods="phylowf.report.methods:gene_trees",
)
