from phylowf.workflow.job import job
from phylowf.files.text import write_json
from phylowf.likelihood.tasks.plan import Planner
from phylowf.likelihood.tasks.run import Runner
from phylowf.workflow.forecast import share_of_round
from phylowf.workflow.likelihood_inputs import LikelihoodInputs

with job(snakemake) as output:
    inputs = LikelihoodInputs(snakemake)
    searches = inputs.settings.searches
    planner = Planner.canonical(inputs.data, inputs.models, inputs.hypotheses, searches)
    share = share_of_round(*inputs.batch)
    Runner(planner.data, inputs.seed, inputs.store).run_share(planner.evidence(), *share)
    write_json(output.done, share, indent=None)
