"""The methods' trees side by side, and the verdict."""

from phylowf.workflow.record import EVERY_STAGE, Stage, Step, files

STAGE = Stage(
    name="comparison",
    title="the verdict",
    order=70,
    runs="always",
    steps=[
        # With a likelihood tree, it also writes what `phylowf.verdict.files` lists.
        Step(
            "verdict",
            files("comparison/{subset}", tsv="trees robinson_foulds", json="verdict"),
            ["outgroup"],
            sees=EVERY_STAGE,
            is_summary=True,
        ),
        Step(
            "sensitivity",
            files("comparison", tsv="sensitivity"),
            sees=["likelihood"],
            is_summary=True,
        ),
    ],
    section="phylowf.report.phylogeny:other_methods_section",
)
