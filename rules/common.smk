"""What the rules ask of the stages' records. Most helpers take the name of a step."""

import re
from pathlib import Path

from phylowf.files.text import read_json
from phylowf.treatments.names import TREATED, split_name
from phylowf.workflow.forecast import CLUSTER_THREADS, share_of_round, useful_threads
from phylowf.workflow.record import Plan
from phylowf.workflow.registry import STEPS
from phylowf.workflow.resources import forecast_megabytes, forecast_minutes, megabytes, minutes
from phylowf.workflow.stages import replication

ENVIRONMENT = "environment.yaml"
STUDY_BATCHES = 4


def datasets_pattern(wanted=lambda settings: True):
    """Other datasets in the folder belong to no rule of this run."""
    return "|".join(re.escape(name) for name, d in RUN.datasets.items() if wanted(d)) or "(?!)"


wildcard_constraints:
    dataset=datasets_pattern(),
    subset="[^/]+",
    batch=r"\d+",
    batches=r"\d+",


def output_of(step, name):
    folder = RUN.results if STEPS[step].is_shared else f"{RUN.results}/{{dataset}}"
    return f"{folder}/{STEPS[step].outputs[name]}"


def outputs(step):
    return {name: output_of(step, name) for name in STEPS[step].outputs}


def log_of(step):
    return f"{RUN.results}/{STEPS[step].log}"


def job_of(step):
    return lambda wildcards: RUN.job(step, dict(wildcards))


def needs(step):
    """A job's memory and run time, for clusters."""

    def scaled(amount):
        cost = STEPS[step].cost
        return lambda wildcards, attempt: attempt * amount(cost, RUN.size(wildcards.dataset))

    return {"mem_mb": scaled(megabytes), "runtime": scaled(minutes)}


def users_files(step):
    """Those that the step's settings name. Their checksums, not their dates, decide on reruns."""

    def files(wildcards):
        return {k: ancient(p) for k, p in RUN.fingerprints.files(step, dict(wildcards)).items()}

    return unpack(files)


def compiled(step, *kernels):
    """A valid job does not wait for a compilation, which Snakemake would take for a new input."""

    def markers(wildcards):
        paths = expand(output_of("compile", "done"), kernels=kernels)
        is_done = RUN.is_done(step, dict(wildcards))
        return [ancient(path) for path in paths if not is_done or Path(path).exists()]

    return markers


def sequences(wildcards):
    """What every job on a subset reads."""
    summary = {"summary": output_of("ingest", "summary").format(**wildcards)}
    if RUN.datasets[wildcards["dataset"]].distances:
        return summary
    return summary | {"sequences": output_of("subset", "sequences").format(**wildcards)}


def verdicts_if_needed(wildcards):
    """Only the symmetry tests can tell which sites `passing` and `failing` hold."""
    path = output_of("symmetry", "subsets").format(**wildcards)
    return {"verdicts": path} if split_name(wildcards.subset)[0] in ("passing", "failing") else {}


def plans_of(dataset):
    """What each subset can have. A cluster's job knows no checkpoint, and starts after it."""
    if workflow.is_main_process:
        # Snakemake loses track of grouped jobs if another checkpoint ends after they are known.
        for name in RUN.datasets if workflow.non_local_exec else [dataset]:
            checkpoints.plan.get(dataset=name)
    saved = read_json(output_of("plan", "plans").format(dataset=dataset))
    plans = {subset: Plan.from_json(plan) for subset, plan in saved.items()}
    if workflow.is_main_process:
        RUN.forecast(dataset, plans, workflow.resource_settings.cores or 1)
    return plans


def planned(question, step):
    """Put a question about a job to the run, once its subset's plan is known."""

    def answer(wildcards):
        return question(step, dict(wildcards), plans_of(wildcards["dataset"])[wildcards["subset"]])

    return answer


def cores_for_a_job():
    return CLUSTER_THREADS if workflow.non_local_exec or workflow.remote_exec else workflow.cores


def forecast_for(wildcards):
    return plans_of(wildcards.dataset)[wildcards.subset].forecast.within(cores_for_a_job())


def forecast_needs():
    """`needs`, for the long jobs of the likelihood stage."""

    def scaled(amount):
        return lambda wildcards, attempt: attempt * amount(forecast_for(wildcards))

    return {"mem_mb": scaled(forecast_megabytes), "runtime": scaled(forecast_minutes)}


def planned_threads(wildcards):
    return forecast_for(wildcards).threads


def half_the_threads(wildcards):
    """For the two jobs that fit models side by side, before the likelihood's own."""
    useful = useful_threads(round(1e6 * RUN.size(wildcards.dataset).cells))
    return max(min(useful, cores_for_a_job() // 2), 1)


def previous_round(wildcards):
    """The shares of the likelihood's tasks that one share waits for."""
    round_number, _, shares = share_of_round(int(wildcards.batch) - 1, int(wildcards.batches))
    batches = range((round_number - 1) * shares + 1, round_number * shares + 1) if round_number else []
    return [output_of("likelihood_tasks", "done").format(**{**wildcards, "batch": b}) for b in batches]


def gene_trees_if_seen(wildcards):
    plan = plans_of(wildcards.dataset)[wildcards.subset].only(RUN.seen("likelihood", dict(wildcards)))
    return batches_of("locus_trees")(wildcards) if "gene_trees" in plan.stages else []


def batches_of(step):
    return planned(RUN.batches, step)


def engines(step, *others):
    """The compiled kernels that a step needs for its subset's alphabet."""

    def markers(wildcards):
        plans = plans_of(wildcards.dataset)
        alphabet = plans[wildcards.get("subset") or next(iter(plans))].shape.alphabet
        own = ["protein_mixtures"] * (alphabet in ("protein", "mixed"))
        own += ["likelihood", "dna_mixtures"] * (alphabet != "protein")
        return compiled(step, *own, *others)(wildcards)

    return markers


def engines_unless_masked(step):
    """A masked subset is made before the plan that knows the alphabets."""

    def markers(wildcards):
        is_early = any(split_name(name)[1] == "masked" for name in RUN.state.scopes[wildcards.dataset])
        return [] if is_early else engines(step, "starting_trees")(wildcards)

    return markers


def outliers_if_needed(wildcards):
    is_masked = split_name(wildcards.subset)[1] == "masked"
    return {"outliers": output_of("outliers", "outliers").format(**wildcards)} if is_masked else {}


def analysed_alignments(wildcards):
    subsets = [] if RUN.datasets[wildcards.dataset].distances else RUN.state.scopes[wildcards.dataset]
    return expand(output_of("subset", "sequences"), dataset=wildcards.dataset, subset=subsets)


def path_of(step, name):
    return lambda wildcards: output_of(step, name).format(**wildcards)


def on_first_subset(step, paths):
    """For a step that has one result for a dataset: `paths` of the subset that it works on."""

    def found(wildcards):
        seen = RUN.context(step, dict(wildcards)) or RUN.state.scopes[wildcards.dataset].items()
        return paths({"dataset": wildcards.dataset, "subset": next(iter(seen))[0]})

    return found


def of_subsets_with_trees(name):
    def paths(wildcards):
        plans, seen = plans_of(wildcards.dataset), RUN.context("sensitivity", dict(wildcards))
        subsets = [s for s, _ in seen if s in plans and "likelihood" in plans[s].stages]
        return expand(output_of("likelihood", name), dataset=wildcards.dataset, subset=subsets)

    return paths


def evidence(wildcards):
    """The tables that a verdict rests on."""
    plan = plans_of(wildcards.dataset)[wildcards.subset].only(RUN.seen("verdict", dict(wildcards)))
    tables = {}
    if "symmetry" in plan.stages:
        step = "treatment" if split_name(wildcards.subset)[1] else "symmetry"
        tables |= {name: output_of(step, name) for name in ("subsets", "taxa")}
    if plan.roles:
        names = "models", "topology_tests", "roots", "adequacy", "clades", "hypotheses"
        tables |= {name: output_of("likelihood", name) for name in (*names, "influence")}
        tables["strata"] = output_of("parts", "strata")
    if "model_test" in plan.stages:
        tables["lrt"] = output_of("model_test", "lrt")
    return {name: path.format(**wildcards) for name, path in tables.items()}


def study_batches(wildcards):
    batches = {"batch": range(1, STUDY_BATCHES + 1), "batches": STUDY_BATCHES}
    return expand(output_of("study_batch", "rows"), study=wildcards.study, **batches)


def replicated_results(wildcards):
    found = (RUN.expected(name, plans_of(name), but="comparison") for name in replication.DATASETS)
    return [path for paths in found for path in paths]


def dataset_results(wildcards):
    return RUN.expected(wildcards.dataset, plans_of(wildcards.dataset))
