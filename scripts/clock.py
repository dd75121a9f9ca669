from phylowf.workflow.job import job
from phylowf.clock.date_file import DateFile, read_date_file
from phylowf.clock.stage import clock_stage
from phylowf.files.text import write_json
from phylowf.tables import write_table
from phylowf.tree.newick import write_tree
from phylowf.workflow.clock_inputs import ClockInputs

with job(snakemake) as output:
    inputs = ClockInputs(snakemake)
    settings, dates = inputs.settings, DateFile(None, [], [])
    if path := inputs.path("dates"):
        dates = read_date_file(path, inputs.taxa, inputs.left_out)
    found = clock_stage(
        inputs.free(),
        inputs.seed,
        settings.outgroup,
        settings.paralogues or (),
        dates.tips,
        inputs.loci,
        [*(settings.ages or ()), *dates.calibrations],
    )
    write_json(output.setting, found.calibrated.to_json(), indent=None)
    for name, tree in found.trees.items():
        write_tree(output[name], tree)
    for name, table in found.tables.items():
        write_table(output[name], table)
