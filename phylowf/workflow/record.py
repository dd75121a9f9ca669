"""What a stage's record says, and the plan that the records yield for a subset."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from phylowf.workflow.forecast import Forecast
from phylowf.workflow.settings import Settings


@dataclass(frozen=True)
class Shape:
    """What a subset's plan depends on.

    Attributes:
        taxa: Those that have data; `absent` names the others.
        alphabet: None for a distance matrix.
        is_recoded: Whether some sites of DNA say only R or Y.
        constant_sites: How many of the `sites` the setting of that name adds for the likelihood.
        loci: Those of the whole dataset.
    """

    taxa: int
    sites: int = 0
    patterns: int = 0
    alphabet: str | None = None
    varies: bool = True
    absent: Sequence[str] = ()
    is_recoded: bool = False
    variable_only: bool = False
    constant_sites: int = 0
    loci: int = 0

    @property
    def is_plain_dna(self) -> bool:
        return self.alphabet == "dna" and not (self.is_recoded or self.variable_only)

    @property
    def has_protein(self) -> bool:
        return self.alphabet in ("protein", "mixed")

    def forecast(self, effort: float) -> Forecast:
        return Forecast.of(self.taxa, self.patterns, self.has_protein, effort)

    def obstacle(self, taxa: tuple[int, int | None], most_cells: int | None = None) -> str:
        """Why a method of these limits cannot take the subset, or nothing if it can."""
        fewest, most = taxa
        if self.taxa < 2:
            return "the subset has no data for two taxa"
        if self.taxa < fewest:
            return f"it needs more than the {self.taxa} taxa that have data"
        if most and self.taxa > most:
            return f"it takes at most {most:,} taxa; leave some out with `exclude`"
        if most_cells and self.taxa * self.patterns > most_cells:
            return f"it takes at most {most_cells:,} taxa times distinct sites; `analyse` less"
        return "no site varies" if fewest > 2 and not self.varies else ""


@dataclass(frozen=True)
class StagePlan:
    """
    Attributes:
        obstacle: Why the stage cannot run, if it cannot.
        omitted: The reason for each of the stage's `parts` that is left out.
        batches: The number of jobs for each step that runs in batches.
        roles: Those of the models whose best trees the stage gives; see `likelihood.stage`.
        effort: What its models cost; see `forecast.effort_of`.
    """

    obstacle: str = ""
    omitted: Mapping[str, str] = field(default_factory=dict)
    batches: Mapping[str, int] = field(default_factory=dict)
    roles: Sequence[str] = ()
    effort: float = 0.0


@dataclass(frozen=True)
class Plan:
    """What a subset gets from each of some stages."""

    shape: Shape
    by_stage: Mapping[str, StagePlan]

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        by_stage = {name: StagePlan(**plan) for name, plan in saved["by_stage"].items()}
        return cls(Shape(**saved["shape"]), by_stage)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def only(self, stages: Sequence[str]) -> "Plan":
        return Plan(self.shape, {s: plan for s, plan in self.by_stage.items() if s in stages})

    @property
    def stages(self) -> list[str]:
        """Those that can run."""
        return [name for name, plan in self.by_stage.items() if not plan.obstacle]

    @property
    def skipped(self) -> dict[str, str]:
        """The reason for each stage, or part of one, that is left out."""
        stages = {name: plan.obstacle for name, plan in self.by_stage.items() if plan.obstacle}
        return stages | {k: v for plan in self.by_stage.values() for k, v in plan.omitted.items()}

    @property
    def forecast(self) -> Forecast:
        """Of the likelihood."""
        return self.shape.forecast(max(plan.effort for plan in self.by_stage.values()))

    @property
    def roles(self) -> list[str]:
        fitted = (role for plan in self.by_stage.values() for role in plan.roles)
        return list(dict.fromkeys(fitted))


@dataclass(frozen=True)
class Step:
    """One rule, and the script `scripts/<name>.py`.

    A job reruns when its settings, its code, the stages that it sees or its inputs change.

    Attributes:
        outputs: Paths under the dataset's folder. They may hold `{subset}`, and `{batch}` with
            `{batches}`. A script may write further files beside them. None may be a folder, which
            Snakemake would empty of the user's files.
        settings: The names of all that it reads.
        sees: Stages that change its result by being there, though it does not need them.
        cost: How its memory and time grow on a cluster.
        is_target: Whether the stage asks for its outputs; otherwise only other steps do.
        is_summary: Whether it only restates other results, so that its old files are not worth
            keeping when more of those appear.
        is_shared: Whether it serves no one dataset. Its outputs are then under `results`.
    """

    name: str
    outputs: Mapping[str, str]
    settings: Sequence[str] = ()
    sees: Sequence[str] = ()
    cost: Literal["reading", "pairs", "trees"] = "trees"
    is_target: bool = True
    is_summary: bool = False
    is_shared: bool = False

    @property
    def log(self) -> str:
        """Under `results`, with the wildcards of the outputs."""
        wildcards = re.findall(r"{batch}-of-{batches}|{\w+}", next(iter(self.outputs.values())))
        name = ".".join([self.name, *(found for found in wildcards if found != "{subset}")])
        if self.is_shared:
            return f"work/logs/{name}.log"
        return f"{{dataset}}/logs/{'{subset}/' if '{subset}' in wildcards else ''}{name}.log"


@dataclass(frozen=True)
class Stage:
    """All that the workflow knows of a stage. Its rules are in `rules/<name>.smk`.

    Records are read whenever the Snakefile is, so their functions import what they need.

    Attributes:
        title: Its name in a sentence; `parts` has those of what `StagePlan.omitted` can name.
        order: Its place among the stages, and in the report.
        runs: `default` and `on request` are by the setting `stages`. `always` holds for every
            subset, and `as needed` is for what only serves other stages.
        needs: Stages that it brings in.
        borrows: Stages whose steps it runs without their being asked for.
        asked_by: Settings that ask for it, unless `stages` is given.
        matrix_settings: What it can use with a distance matrix; None if it needs sequences.
        plan: Applies its limits and sizes its jobs, from the settings in `planned_by`.
        check: Raises `UserError`, before any job, for settings that do not suit the taxa and the
            alphabet's states.
        targets: Paths that it asks for beyond those of its steps, given `Subsets.standard`.
        trees: The paths of its methods' trees, for the comparison.
        opening, section, methods: `module:function` of the sections that it puts before all
            others in the report, of its own section, and of its sentences in the Methods. They are
            names so that the report's code is not among that of the steps.
    """

    name: str
    title: str
    order: int
    steps: Sequence[Step]
    settings: type[Settings] = Settings
    runs: Literal["always", "default", "on request", "as needed"] = "on request"
    needs: Sequence[str] = ()
    borrows: Sequence[str] = ()
    asked_by: Sequence[str] = ()
    matrix_settings: Sequence[str] | None = None
    first_subset_only: bool = False
    plan: Callable[[Shape, Any], StagePlan] = lambda shape, settings: StagePlan()
    planned_by: Sequence[str] = ()
    parts: Mapping[str, str] = field(default_factory=dict)
    check: Callable[[Any, tuple[str, ...], str], None] = lambda settings, taxa, states: None
    targets: Callable[[Any], list[str]] = lambda settings: []
    trees: Callable[[Plan], dict[str, str]] = lambda plan: {}
    opening: str | None = None
    section: str | None = None
    methods: str | None = None


# In `Step.settings` and `Step.sees`, these stand for what only all records together can say.
EVERY_STAGE = ("<every stage>",)
EVERY_SETTING = ("<every setting>",)
PLANNING_SETTINGS = ("<the settings of the plans>",)


def files(folder: str, **kinds: str) -> dict[str, str]:
    """Outputs that are named as their files are: `files("clock", tsv="roots test")`."""
    return {
        name: f"{folder}/{name}.{suffix}"
        for suffix, names in kinds.items()
        for name in names.split()
    }
