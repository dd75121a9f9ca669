"""One run of the workflow: what the rules ask about it.

This runs whenever Snakemake reads the Snakefile, so it imports nothing heavy. Datasets and subsets
are given to the methods as wildcards hold them: percent-encoded.
"""

import atexit
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from phylowf.errors import UserError
from phylowf.files.text import encoded, read_json, write_json
from phylowf.workflow import claim
from phylowf.workflow.configuration import Configuration
from phylowf.workflow.fingerprints import Fingerprints, Wildcards
from phylowf.workflow.manifest import Scope, job_name
from phylowf.workflow.messages import label, tell_forecast
from phylowf.workflow.record import Plan
from phylowf.workflow.registry import ANALYSES, STAGE_OF, STAGES, STEPS, results_of, with_borrowed
from phylowf.workflow.resources import Size
from phylowf.workflow.stages.likelihood import STORE
from phylowf.workflow.start import Notice, start
from phylowf.workflow.survey import Survey, context_of


@dataclass(frozen=True)
class State:
    """What was found when the run began.

    Attributes:
        done: The context of each job that is valid already, by `job_name`.
        batches: The number of batches of each step that has a valid one, likewise.
        contexts: Of the shared steps.
    """

    scopes: dict[str, Scope]
    done: dict[str, Any]
    batches: dict[str, int]
    contexts: dict[str, Any]

    @classmethod
    def of(cls, survey: Survey) -> Self:
        batched = (r for r in survey.valid if {"batches", "subset"} <= {*r.wildcards})
        return cls(
            {dataset: found.scope for dataset, found in survey.descriptions.items()},
            {receipt.name: receipt.context for receipt in survey.valid},
            {_batches_name(r.step, r.wildcards): int(r.wildcards["batches"]) for r in batched},
            survey.contexts,
        )


class Run:
    """Attributes: logs: Snakemake's own, once it has jobs to run."""

    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.results = configuration.results
        self.datasets = {encoded(n): configuration.settings(n) for n in configuration.datasets}
        self.fingerprints = Fingerprints(configuration)
        self.logs: list[str] = []

    @classmethod
    def joined(cls, results: str) -> Self:
        """The run that a cluster's job belongs to, with the settings that it began with."""
        if claim.has_ended(path := claim.state_file(Path(results))):
            raise UserError(f"{results}: the run that submitted this job has ended.")
        saved = read_json(path)
        run = cls(Configuration(**saved["configuration"]))
        run.fingerprints = Fingerprints(run.configuration, saved["checksums"], saved["code"])
        run.state = State(**saved["state"])
        return run

    @cached_property
    def state(self) -> State:
        """Until `begin`, as for a dry run, it comes from a survey that changes nothing."""
        return State.of(Survey(self.fingerprints))

    def begin(self, is_unnamed: bool) -> list[Notice]:
        """Take the results folder, and return what the user should be told."""
        survey, notices = start(self.fingerprints, is_unnamed)
        self.state = State.of(survey)
        for step in STEPS:
            self.fingerprints.code_of(step)
        path = claim.state_file(Path(self.results)).absolute()
        write_json(path, asdict(self.fingerprints) | {"state": asdict(self.state)}, indent=None)
        atexit.register(claim.end, path.parent)
        return notices

    def forecast(self, dataset: str, plans: Mapping[str, Plan], cores: int) -> None:
        """Say, once, what each likelihood stage that is still to run should cost."""
        for subset, stages in self.state.scopes[dataset].items():
            if subset in plans and "likelihood" in plans[subset].only(stages).stages:
                paths = (Path(self.results, dataset, p) for p in results_of(["likelihood"], subset))
                if not all(path.exists() for path in paths):
                    has_tasks = Path(self.results, dataset, STORE.format(subset=subset)).exists()
                    tell_forecast(label(dataset, subset), plans[subset].forecast, cores, has_tasks)

    def job(self, step: str, wildcards: Wildcards) -> dict[str, Any]:
        """What `job.job` and a script need. As `params`, it also shows a dry run the changes."""
        return {
            "step": step,
            "results": self.results,
            "settings": self.fingerprints.settings(step, wildcards),
            "files": list(self.fingerprints.files(step, wildcards)),
            "summed": self.fingerprints.summed(step, wildcards),
            "key": self.fingerprints.key(step, wildcards),
            "context": self.context(step, wildcards),
        }

    def is_done(self, step: str, wildcards: Wildcards) -> bool:
        return job_name(step, wildcards) in self.state.done

    def context(self, step: str, wildcards: Wildcards) -> Any:
        if self.is_done(step, wildcards):
            return self.state.done[job_name(step, wildcards)]
        if STEPS[step].is_shared:
            return self.state.contexts.get(step)
        return context_of(step, wildcards, self.state.scopes[wildcards["dataset"]])

    def seen(self, step: str, wildcards: Wildcards) -> list[str]:
        """The stages that a job on one subset sees."""
        return list(dict(self.context(step, wildcards)).get(wildcards["subset"], ()))

    def batches(self, step: str, wildcards: Wildcards, plan: Plan) -> list[str]:
        """A step's outputs. Batches that are valid keep their number, whatever `batch_seconds`."""
        planned = plan.by_stage[STAGE_OF[step].name].batches[step]
        count = planned and self.state.batches.get(_batches_name(step, wildcards), planned)
        (pattern,) = STEPS[step].outputs.values()
        return [
            self._path(wildcards, pattern, batch=batch, batches=count)
            for batch in range(1, count + 1)
        ]

    def trees(self, step: str, wildcards: Wildcards, plan: Plan) -> dict[str, str]:
        """The file of each method's tree, from the stages that a job sees."""
        plan = plan.only(self.seen(step, wildcards))
        found = (STAGES[stage].trees(plan) for stage in with_borrowed(plan.stages))
        return {name: self._path(wildcards, p) for trees in found for name, p in trees.items()}

    def tree_sources(self, step: str, wildcards: Wildcards, plan: Plan) -> list[str]:
        """The outputs that stand for `trees`: each tree if it is one, or else its folder's."""
        trees, subset = self.trees(step, wildcards, plan).values(), wildcards["subset"]
        outputs = [self._path(wildcards, path) for path in results_of(ANALYSES, subset)]
        folders = {Path(tree).parent for tree in trees if tree not in outputs}
        return [path for path in outputs if path in trees or Path(path).parent in folders]

    def expected(self, dataset: str, plans: Mapping[str, Plan], but: str = "") -> list[str]:
        """All the results that a dataset should have, but for those of one stage."""
        standard = read_json(Path(self.results, dataset, STEPS["plan"].outputs["standard_subsets"]))
        paths = [path for stage in STAGES.values() for path in stage.targets(standard)]
        for subset, stages in self.state.scopes[dataset].items():
            if subset in plans:  # a dry run may find the plans of other settings
                paths += results_of(
                    [s for s in plans[subset].only(stages).stages if s != but], subset
                )
        return [f"{self.results}/{dataset}/{path}" for path in dict.fromkeys(paths)]

    def size(self, dataset: str) -> Size:
        summary = Path(self.results, dataset, STEPS["ingest"].outputs["summary"])
        return Size.of(Path(self.datasets[dataset].origin), summary)

    def missing_downloads(self) -> dict[str, Any]:
        """By path. A file that is present must be no rule's output, or `-F` would delete it."""
        wanted = (dataset for dataset in self.datasets.values() if dataset.download)
        return {d.origin: d.download for d in wanted if not Path(d.origin).exists()}

    def _path(self, wildcards: Wildcards, pattern: str, **more: int) -> str:
        return f"{self.results}/{wildcards['dataset']}/{pattern.format(**wildcards, **more)}"


def _batches_name(step: str, wildcards: Wildcards) -> str:
    return job_name(step, {name: wildcards[name] for name in ("dataset", "subset")})
