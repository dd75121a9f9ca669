from phylowf.workflow.job import job
from phylowf.clock.smoothing import Calibrated
from phylowf.files.text import read_json, write_json
from phylowf.relaxed.results import chain_of
from phylowf.workflow.clock_inputs import ClockInputs

with job(snakemake) as output:
    inputs = ClockInputs(snakemake)
    free, models = inputs.free(), inputs.settings.relaxed
    calibrated = Calibrated.from_json(read_json(snakemake.input.setting), inputs.taxa)
    number, place = divmod(inputs.batch[0], len(models))
    write_json(output.found, chain_of(free, calibrated, models[place], inputs.seed, number), None)
