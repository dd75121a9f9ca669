"""A paragraph that says what was run, ready to adapt for a paper."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name

import pandas as pd

from phylowf.errors import in_prose
from phylowf.likelihood.models import COMMON_MATRICES, model_named
from phylowf.likelihood.models.kinds import Rates
from phylowf.report.results import Results
from phylowf.treatments.names import TREATMENTS, split_name
from phylowf.tree.enumeration import MOST_TAXA_ENUMERATED, topology_count
from phylowf.verdict.words import counted
from phylowf.workflow.provenance import versions
from phylowf.workflow.stages.clock import ClockSettings
from phylowf.workflow.stages.likelihood import LikelihoodSettings
from phylowf.workflow.stages.parsimony import ParsimonySettings

_RATES = {
    Rates.EQUAL: "equal rates among sites",
    Rates.INVARIABLE: "a class of invariable sites",
    Rates.GAMMA: "four gamma-distributed rates (Yang 1994)",
    Rates.FREE: "freely estimated rate categories (Yang 1995)",
}
_RELAXED = {
    "thorne": "log rates that wander along the tree (Thorne et al. 1998)",
    "huelsenbeck": "rates that change at random times (Huelsenbeck et al. 2000)",
}
_MATRICES = {
    "GTR": "Tavaré 1986",
    "LG": "Le and Gascuel 2008",
    "WAG": "Whelan and Goldman 2001",
    "JTT": "Jones et al. 1992",
    "mtREV": "Adachi and Hasegawa 1996",
    "mtZOA": "Rota-Stabelli et al. 2009",
    "mtART": "Abascal et al. 2007",
    "cpREV": "Adachi et al. 2000",
}


def paragraph(subsets: Sequence[Results]) -> str:
    settings = subsets[0].settings
    found = [
        f"The data were analysed with phylowf {versions()['phylowf']} (seed {settings.seed}), run "
        f"by Snakemake {versions()['snakemake']} (Mölder et al. 2021)."
    ]
    if settings.exclude:
        found.append(f"We left out {', '.join(settings.exclude)}.")
    if subsets[0].has_sequences:
        found += _symmetry(subsets[0])
    for results in subsets:
        writers = (resolve_name(stage.methods) for stage in results.stages if stage.methods)
        steps = [sentence for write in writers for sentence in write(results)]
        if steps and (results.name != "all" or len(subsets) > 1):
            found.append(f"The next steps used {_subset(results)}.")
        found += steps
    return " ".join(found)


def _subset(results: Results) -> str:
    if not (treatment := results.treatment.get("treatment")):
        return f"the subset {results.name}"
    words = f"the subset {split_name(results.name)[0]}, {TREATMENTS[treatment]}"
    if treatment == "stripped":
        words += (
            f" until no symmetry test failed, which took {results.treatment['removed']:,} sites"
        )
    return words


def _symmetry(results: Results) -> Iterator[str]:
    yield (
        "Every pair of sequences was tested for symmetry (Bowker 1948), marginal symmetry "
        "(Stuart 1955) and internal symmetry (Ababneh et al. 2006). A set of sites failed if any "
        "pair failed one of the first two tests at the 5% level after correction (Holm 1979)."
    )
    if loci := (results.table("symmetry", "subsets")["kind"] == "locus").sum():
        yield (
            f"Across the {loci:,} loci the false discovery rate was held at 5% (Benjamini and "
            "Hochberg 1995)."
        )


def likelihood(results: Results) -> Iterator[str]:
    yield from _models(results)
    yield from _searches(results)
    verdict = results.verdict
    if not any(verdict.statuses.values()):
        return
    yield (
        "Support is the share of the bootstrap replicates of the sites' "
        "log-likelihoods (Kishino et al. 1990) whose best tree had the clade, among the trees met "
        "in searches for rivals of each clade (compare Minh et al. 2013). Trees were compared by "
        "the approximately unbiased test (Shimodaira 2002)."
    )
    if verdict.usual_model != verdict.recommended_model:
        yield (
            "Each clade's lead in log-likelihood over its strongest rival was computed under both "
            "models. A clade was taken to weaken if its lead over some rival fell by over half and "
            "by three standard deviations across sites, to less than 1.645 of its own. It was "
            "called an artefact if the recommended model preferred the rival, and the clade either "
            "weakened or lost two standard deviations of its lead and had support below 50%. A "
            "clade of both trees was called suspect if it weakened and had support below 95%, and "
            "robust if it did not weaken and had at least that support. Clades with support of 50% "
            "whose loss another clade explained were not accused. Clades in an artefact's place "
            "were called recovered, and all others unsettled."
        )
    elif len(verdict.models) > 1:
        yield "Clades with support of at least 95% were called robust."
    if verdict.hypotheses:
        yield "Each prior hypothesis was represented by the best tree found that agreed with it."
    yield (
        "The model's adequacy was checked by simulation, on the spread of the taxa's compositions "
        "(Foster 2004) and the number of states per site, each at the level 0.025"
        f"{', and it passed' if verdict.adequate else ', and it did not pass'}."
    )


def _models(results: Results) -> Iterator[str]:
    settings = LikelihoodSettings(results.settings).for_alphabet(results.plan.shape.alphabet)
    verdict = results.verdict
    usual, *others = models = [model_named(name, settings.profiles) for name in verdict.models]
    is_protein = results.plan.shape.alphabet == "protein"
    matrix = usual.exchangeabilities + (
        f" ({_MATRICES[usual.exchangeabilities]})" if usual.exchangeabilities in _MATRICES else ""
    )
    if is_protein and settings.matrix == "auto" and not settings.named_models:
        matrix += f", the best fitting of {len(COMMON_MATRICES)} published matrices,"
    yield (
        f"The usual model, {usual.name}, was {matrix} with {_RATES[usual.rates]}. State "
        "frequencies and all other parameters were estimated by maximum likelihood."
    )
    if results.plan.shape.variable_only:
        yield "The likelihood was conditioned on each site's being variable (Lewis 2001)."
    if added := results.plan.shape.constant_sites:
        yield f"The variable sites were completed with {added:,} constant ones."
    yield from _partitions(results.table("likelihood", "strata"))
    if any(model.has_drift for model in models):
        yield (
            "Drift (+D) lets the equilibrium composition of each edge move along the axis on which "
            "the taxa differ most, with a standard normal penalty."
        )
    if any(model.profiles for model in models):
        profiles = "classes of sites with estimated compositions"
        if is_protein:
            profiles = f"the {settings.profiles} profiles (Le et al. 2008) and their mean"
        yield (
            f"Site profiles (+P) are a mixture of {profiles}, each with a rate of its own "
            "(after Blanquart and Lartillot 2008)."
        )
    if any(model.estimates_profiles for model in models):
        yield (
            "Under +E those profiles were only a start, and were estimated from the data with a "
            "normal penalty on the changes in their logarithms."
        )
    if any(model.is_general for model in models):
        yield "BH is the general Markov model (Barry and Hartigan 1987; Jayaswal et al. 2005)."
    if others:
        yield (
            f"Of {in_prose(verdict.models, 20)}, {verdict.recommended_model} had the lowest AIC "
            "(Akaike 1974) on the usual model's tree, and was recommended."
        )
    if any(model.root_matters for model in models):
        root = results.table("likelihood", "fits")["taxon"][0]
        yield f"Models that depend on the root were rooted where {root} attaches."


def _partitions(strata: pd.DataFrame) -> Iterator[str]:
    parts, kinds = strata["part"].nunique(), strata["stratum"].nunique()
    if kinds == 1:
        yield "One model served all sites."
        return
    units = {"locus": strata["locus"].any(), "codon position": strata["position"].any()}
    by = in_prose([unit for unit, is_used in units.items() if is_used])
    pooled = f", pooled by their variability into {kinds:,}" if kinds < len(strata) else ""
    edges = f"Edge lengths were estimated separately for {parts:,} groups of them."
    if parts in (1, kinds):
        edges = (
            "They shared edge lengths and drift."
            if parts == 1
            else "Each had its own edge lengths."
        )
    yield (
        f"The sites were divided by {by} into {len(strata):,} partitions{pooled}, each with its "
        f"own rate and substitution parameters. {edges}"
    )


def _searches(results: Results) -> Iterator[str]:
    settings, shape = LikelihoodSettings(results.settings), results.plan.shape
    searched = f"searched by NNI and SPR moves from {counted(settings.searches, 'starting tree')}"
    if settings.fixed_tree:
        yield "The topology was fixed."
    elif shape.taxa > MOST_TAXA_ENUMERATED or not shape.is_plain_dna:
        yield f"Tree space was {searched}."
    else:
        yield f"All {topology_count(shape.taxa):,} topologies were scored under the usual model."
        recommended = model_named(str(results.verdict.recommended_model))
        if recommended.profiles or recommended.has_drift:
            yield f"Under the recommended one they were {searched}."


def gene_trees(results: Results) -> Iterator[str]:
    yield (
        "A tree was inferred for each locus under the usual model, and under the same with drift "
        "where that had the lower AIC. Gene concordance follows Minh et al. 2020."
    )


def model_test(results: Results) -> Iterator[str]:
    test = results.table("model_test", "lrt").iloc[0]
    if test["replicates"]:
        yield (
            f"{test['null_model']} was tested against {test['alternative']} by likelihood ratio on "
            f"the usual model's tree, with {test['replicates']:,} parametric bootstrap replicates "
            "(Goldman 1993), whose bias was estimated by a second level of replicates."
        )


def parsimony(results: Results) -> Iterator[str]:
    gaps = "a state" if ParsimonySettings(results.settings).gaps == "state" else "missing"
    yield (
        f"Trees were scored by parsimony (Fitch 1971), with gaps as {gaps}, and by probability "
        "parsimony under the Jukes-Cantor distance (Weng et al. 2011), checked on a sample of "
        f"sites with cvxpy {versions()['cvxpy']}."
    )


def distance(results: Results) -> Iterator[str]:
    distances, support = "given distances", results.settings.support
    if results.has_sequences:
        distances = "p, Jukes-Cantor and paralinear (Lake 1994) distances"
        if support and "nj_support" not in results.plan.skipped:
            distances += f", with {support:,} bootstrap replicates"
    yield f"Neighbor-joining (Saitou and Nei 1987) used the {distances}."


def clock(results: Results) -> Iterator[str]:
    yield (
        "The molecular clock was tested by likelihood ratio (Felsenstein 1981), and ages were "
        "estimated by smoothing log rates (after Sanderson 1997)."
    )
    if results.table("clock", "langley_fitch")["p"].notna().any():
        yield "Rates were compared among loci and lineages (after Langley and Fitch 1974)."
    for given in ClockSettings(results.settings).ages or ():
        words = {"age": "", "min": "at least ", "max": "at most "}
        limits = [f"{word}{given[key]:g}" for key, word in words.items() if key in given]
        yield f"The ancestor of {in_prose(given['taxa'], 4)} had an age of {in_prose(limits)}."
    if ClockSettings(results.settings).dates:
        yield "The rate and the root's date were estimated from the tips' dates (Rambaut 2000)."
    if relaxed := [_RELAXED[model] for model in ClockSettings(results.settings).relaxed]:
        yield (
            f"Ages were also sampled by four chains of MCMC, with {in_prose(relaxed)}. The priors "
            "on ages were uniform within hard bounds, and the likelihood of the edges' lengths was "
            "approximated (dos Reis and Yang 2011)."
        )


def site_rates(results: Results) -> Iterator[str]:
    yield (
        "A hidden Markov chain of four gamma rates (Felsenstein and Churchill 1996) was fitted on "
        "the recommended tree, and tested against independent rates by likelihood ratio."
    )


def admixture(results: Results) -> Iterator[str]:
    yield "Possible mixtures were ranked by f3 and checked against the NJ tree (Kim et al. 2019)."
