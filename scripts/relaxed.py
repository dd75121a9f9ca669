from phylowf.workflow.job import job
from phylowf.clock.smoothing import Calibrated
from phylowf.files.text import read_json, write_text
from phylowf.relaxed.results import relaxed_results
from phylowf.tables import write_table
from phylowf.workflow.clock_inputs import ClockInputs

with job(snakemake) as output:
    calibrated = Calibrated.from_json(
        read_json(snakemake.input.setting), ClockInputs(snakemake).taxa
    )
    table, trees = relaxed_results(calibrated, [read_json(p) for p in snakemake.input.found])
    write_table(output.relaxed_ages, table)
    for model, text in trees.items():
        write_text(output.relaxed_ages.with_name(f"relaxed_{model}.nex"), text)
