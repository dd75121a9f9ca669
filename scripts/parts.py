from phylowf.workflow.job import job
from phylowf.files.text import write_json
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.division import Division, by_locus, divide
from phylowf.likelihood.models import general_model
from phylowf.tables import write_table
from phylowf.workflow.likelihood_inputs import LikelihoodInputs

with job(snakemake) as output:
    inputs = LikelihoodInputs(snakemake)
    alignment, sites = inputs.alignment, inputs.sites(inputs.subset)
    settings = inputs.settings.for_alphabet(alignment.alphabet.name)
    general = general_model(settings.usual_rates)
    if inputs.is_completed:
        whole = divide(inputs.whole, inputs.subsets, sites, "none", general)
        division = Division({}, {}, whole.table.assign(sites=alignment.site_count), {})
    else:
        division = divide(alignment, inputs.subsets, sites, settings.split, general)
    own = {} if inputs.is_completed else settings.locus_models
    if own:
        division = by_locus(inputs.subsets, sites, own)
    write_table(output.strata, division.table)

    options = settings.rates, settings.matrix, settings.profiles, settings.models
    own = {locus: name for locus, name in own.items() if locus in division.strata}
    data = Data.of(alignment, framed=division.framed)
    models = candidates(alignment, data, *options, own, settings.general_model, bool(inputs.seen))
    models = models if inputs.seen else models[:1]
    if not any(model.has_codons for model in models):
        division = division._replace(framed={}, frames=())
    write_table(output.frames, division.frame_table(inputs.layout.kept[sites] + 1))
    setup = division.to_json() | {"models": [model.to_json() for model in models]}
    write_json(output.setup, setup, indent=None)
