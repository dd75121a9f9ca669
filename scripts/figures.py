from pathlib import Path

from phylowf.workflow.job import job
from phylowf.files.text import read_json, write_json
from phylowf.report.dataset import dataset_section
from phylowf.report.results import Results
from phylowf.workflow.naming import with_own_names
from phylowf.workflow.registry import STAGES
from phylowf.workflow.settings import Settings

with job(snakemake) as output:
    given, dataset = snakemake.params.job, snakemake.wildcards.dataset
    folder, scope = Path(given["results"], dataset), dict(given["context"])
    settings, summary = given["settings"], read_json(snakemake.input.summary)
    names = summary["taxa"], summary["left_out"], summary.get("root", ())
    for stage in STAGES.values():
        settings = with_own_names(stage.settings, settings, *names)
    subsets = Results.of_dataset(folder, scope, Settings(settings))
    write_json(output.section, dataset_section(subsets, output.root / dataset / "figures"))
