"""The configuration, the paths, and the helpers that the other rules share."""

from phylowf.files import read_json
from phylowf.workflow.configuration import load_configuration
from phylowf.workflow.job import plain_errors
from phylowf.workflow.run import Run

OPTIONS = workflow.config_settings.config
with plain_errors():
    RUN = Run(load_configuration(workflow.overwrite_configfiles, OPTIONS))

RESULTS = RUN.results
DATASET = RESULTS + "/{dataset}"
WORK = DATASET + "/work"
LOGS = DATASET + "/logs"
ENVIRONMENT = "environment.yaml"


wildcard_constraints:
    dataset="[^/]+",
    subset="[^/]+",
    batch=r"\d+",
    batches=r"\d+",


def start_run():
    from phylowf.workflow.preflight import preflight

    with plain_errors():
        preflight(RUN, unnamed=bool({"alignment", "distances"} & {*OPTIONS}) and "name" not in OPTIONS)


def finish_run():
    from phylowf.workflow.preflight import remove_stale_results

    remove_stale_results(RUN)


def settings(step):
    return lambda wildcards: RUN.settings(wildcards.dataset, step)


def step_inputs(step):
    """The step's stamp and the user's files. Their checksums, not their dates, decide on reruns."""

    def inputs(wildcards):
        files = {key: ancient(path) for key, path in RUN.files(wildcards.dataset, step).items()}
        return files | {"stamp": RUN.stamp(wildcards.dataset, step)}

    return unpack(inputs)


def is_matrix(dataset):
    return RUN.datasets[dataset]["distances"] is not None


def sequences(wildcards):
    """What every job on a subset reads."""
    summary = {"summary": WORK.format(**wildcards) + "/summary.json"}
    if is_matrix(wildcards.dataset):
        return summary | {"distances": ancient(RUN.datasets[wildcards.dataset]["distances"])}
    return summary | {"sequences": (DATASET + "/alignment/{subset}.fasta").format(**wildcards)}


def plan_of(wildcards):
    """What the subset can have. This waits for the checkpoint `plan`."""
    return read_json(checkpoints.plan.get(dataset=wildcards["dataset"]).output[0])[wildcards["subset"]]


def planned(*keys):
    """Part of the plan as `params`, so that a job reruns only when that part changes."""
    return lambda wildcards: {key: plan_of(wildcards)[key] for key in keys}


def batches_of(kind):
    """The files of a subset's batches of `explore` or `bootstrap`."""

    def files(wildcards):
        count = plan_of(wildcards)[f"{kind}_batches"]
        folder = (WORK + "/{subset}").format(**wildcards)
        return [f"{folder}/{kind}.{batch}-of-{count}.json" for batch in range(1, count + 1)]

    return files


def method_trees(wildcards, stages):
    """The file of each method's tree, for those of the stages that the subset has."""
    plan = plan_of(wildcards)
    measures = ["given"] if is_matrix(wildcards["dataset"]) else ["p", "jc", "paralinear"]
    files = {
        "likelihood": dict(zip(plan["models"], ["best_reversible", "best"])),
        "parsimony": {"fitch": "fitch", "probability_parsimony": "best"},
        "distance": {f"nj_{measure}": f"nj_{measure}" for measure in measures},
    }
    present = [*plan["stages"], "likelihood"]
    return {
        method: f"{RESULTS}/{wildcards['dataset']}/{stage}/{wildcards['subset']}/{name}.nwk"
        for stage in stages
        if stage in present
        for method, name in files[stage].items()
    }


def all_results(wildcards):
    files = []
    for dataset, values in RUN.datasets.items():
        folder = f"{RESULTS}/{dataset}"
        subsets = RUN.analysed(dataset)
        if not is_matrix(dataset):
            codons = ["pos1", "pos2", "pos3", "pos12"] if values["codon_start"] else []
            files += [f"{folder}/alignment/{name}.fasta" for name in ["all", *codons, *subsets]]
            files += [f"{folder}/symmetry/{name}.tsv" for name in ("pairs", "subsets", "taxa")]
        for subset in subsets:
            plan = plan_of({"dataset": dataset, "subset": subset})
            files += [
                f"{folder}/{stage}/{subset}/{name}"
                for stage, names in STAGE_RESULTS.items()
                if stage in plan["stages"]
                for name in names
            ]
            files.append(f"{folder}/comparison/{subset}/verdict.json")
    return files


STAGE_RESULTS = {
    "likelihood": ["topologies.tsv", "edges.tsv"],
    "model_test": ["lrt.tsv"],
    "parsimony": ["trees.tsv", "classical.tsv"],
    "distance": ["trees.tsv"],
}


rule stamp:
    """Mark the settings of a step: see `Run.stamp`."""
    localrule: True
    output:
        # A folder, because Snakemake would take a new empty file for the old one by its checksum.
        touch(directory(RESULTS + "/{folder}/stamps/{name}")),


rule compile:
    """Fill the cache of compiled kernels before parallel jobs need it."""
    output:
        touch(f"{RESULTS}/work/compiled/{{kernels}}.{RUN.source}"),
    log:
        f"{RESULTS}/work/logs/compile.{{kernels}}.log",
    priority: 10
    conda:
        ENVIRONMENT
    script:
        "../scripts/compile.py"


COMPILED = ancient(expand(rules.compile.output, kernels=["likelihood", "starting_trees"]))
