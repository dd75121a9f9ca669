"""Paragraphs that say what was run, ready to adapt for a paper."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name

import pandas as pd

from phylowf.errors import in_prose
from phylowf.likelihood import policy
from phylowf.likelihood.models import CHALLENGES, COMMON_MATRICES, Model, model_named
from phylowf.likelihood.models.kinds import Rates
from phylowf.report.models import fit_name
from phylowf.report.results import Results
from phylowf.treatments.names import TREATMENTS, split_name
from phylowf.tree.enumeration import MOST_TAXA_ENUMERATED, topology_count
from phylowf.verdict.status import ACCUSED_BELOW, ARTEFACT_BELOW, RECOVERED_FROM, ROBUST_FROM
from phylowf.verdict.words import counted
from phylowf.workflow.provenance import versions
from phylowf.workflow.stages.clock import ClockSettings
from phylowf.workflow.stages.likelihood import LikelihoodSettings
from phylowf.workflow.stages.parsimony import ParsimonySettings

_BREAK = "\n"  # between paragraphs
_RATES = {
    Rates.EQUAL: "equal rates among sites",
    Rates.INVARIABLE: "a class of invariable sites",
    Rates.GAMMA: "{} gamma-distributed rate categories (Yang 1994)",
    Rates.FREE: "{} freely estimated rate categories (Yang 1995)",
}
_FREQUENCIES = {
    "estimated": "estimated by maximum likelihood",
    "counted": "counted from the alignment",
    "equal": "equal",
    "published": "those published with the matrix",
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


def paragraphs(subsets: Sequence[Results]) -> str:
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
        found += [_BREAK] if steps else []
        if steps and (results.name != "all" or len(subsets) > 1):
            found.append(f"The next steps used {_subset(results)}.")
        found += steps
    return _BREAK.join(filter(None, map(str.strip, " ".join(found).split(_BREAK))))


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
    settings = LikelihoodSettings(results.settings).for_alphabet(results.plan.shape.alphabet)
    verdict = results.verdict
    models = [model_named(name, settings.profiles) for name in verdict.models]
    yield from _usual_model(results, models[0], settings)
    yield from _partitions(results.table("likelihood", "strata"))
    yield from _richer_models(results, models[1:])
    yield _BREAK
    yield from _searches(results)
    if not any(verdict.statuses.values()):
        return
    is_complete = {model.challenge for model in models}.issuperset(CHALLENGES)
    yield from _support(results, verdict.is_consensus)
    yield _BREAK
    yield from _confidence(is_complete)
    yield (
        "The adequacy of the recommended model was checked by simulation, using the spread of "
        "composition among taxa (Foster 2004) and the mean number of states per site, each at the "
        f"2.5% level; the model {'passed' if verdict.adequate else 'did not pass'}."
    )
    yield _BREAK


def _usual_model(results: Results, usual: Model, settings: LikelihoodSettings) -> Iterator[str]:
    shape, matrix = results.plan.shape, usual.exchangeabilities
    matrix += f" ({_MATRICES[matrix]})" if matrix in _MATRICES else ""
    if shape.alphabet == "protein" and settings.matrix == "auto" and not settings.named_models:
        matrix += f", the best fitting of {len(COMMON_MATRICES)} published matrices,"
    rates = _RATES[usual.rates].format(usual.categories)
    rates += " and a class of invariable sites" * usual.has_invariable
    frequencies = f"State frequencies were {_FREQUENCIES[usual.frequencies]}."
    if usual.profiles:
        frequencies = f"Sites followed a mixture of the {usual.profiles} profiles (Le et al. 2008)."
    if settings.locus_models:
        frequencies += " Partitions that were assigned their own models used those instead."
    yield f"The baseline model, {usual.name}, combined {matrix} with {rates}. {frequencies}"
    if shape.variable_only:
        yield "The likelihood was conditioned on each site's being variable (Lewis 2001)."
    if added := shape.constant_sites:
        yield f"The variable sites were completed with {added:,} constant ones."


def _partitions(strata: pd.DataFrame) -> Iterator[str]:
    parts, kinds = strata["part"].nunique(), strata["stratum"].nunique()
    if kinds == 1:
        yield "The baseline model was not partitioned."
        return
    units = {"locus": strata["locus"].any(), "codon position": strata["position"].any()}
    by = in_prose([unit for unit, is_used in units.items() if is_used])
    pooled = f", merged by their variability into {kinds:,}" if kinds < len(strata) else ""
    lengths = f"Branch lengths were estimated separately for {parts:,} groups of partitions."
    if parts in (1, kinds):
        lengths = f"Branch lengths were {'proportional' if parts == 1 else 'unlinked'} across them."
    yield (
        f"The sites were divided by {by} into {len(strata):,} partitions{pooled}, each with its "
        f"own rate and substitution parameters. {lengths}"
    )


def _richer_models(results: Results, models: Sequence[Model]) -> Iterator[str]:
    if not models:
        return
    yield f"The baseline model was compared with {in_prose([model.name for model in models], 20)}."
    yield from _components(models, results.plan.shape.alphabet or "")
    yield (
        "The models were fitted to the baseline tree, and the simplest whose AIC (Akaike 1974) was "
        f"within one standard error of the lowest, {results.verdict.recommended_model}, was "
        "selected as the recommended model."
    )
    if any(model.is_recoded for model in models):
        yield "The recoded analysis took no part in this choice."
    if any(m.is_general for m in models) and any(
        not (m.is_general or m.is_recoded) for m in models
    ):
        yield "The general Markov model was fitted only for comparison."
    if any(model.root_matters for model in models):
        root = results.table("likelihood", "fits")["taxon"][0]
        yield f"Non-stationary models were rooted at the node where {root} attaches."


def _components(models: Sequence[Model], alphabet: str) -> Iterator[str]:
    if any(model.has_codons for model in models):
        yield (
            "Under +CP, each codon position has its own rate and substitution parameters. The "
            "positions were inferred from the periodic variability of the columns, by a hidden "
            "Markov model, and branch lengths refer to the geometric mean of their rates."
        )
    if any(model.has_drift for model in models):
        yield (
            "Under +D, each branch has its own equilibrium composition (Galtier and Gouy 1998), "
            "which varies along the first axis of a correspondence analysis of the taxa's "
            "compositions (Groussin et al. 2013), with a Gaussian penalty."
        )
    if sets := [m.profiles for m in models if m.profiles and m.profile_use != "published"]:
        profiles = "fixed composition profiles that each favour a few states"
        if alphabet == "protein":
            profiles = f"the {sets[0]} profiles (Le et al. 2008) and their mean"
        yield (
            f"Under +P, sites follow a mixture of {profiles}, with estimated weights. With +D, "
            "composition thus varies among both sites and lineages (compare Blanquart and "
            "Lartillot 2008)."
        )
    if any(model.estimates_profiles for model in models):
        yield "Under +E, the profiles are re-estimated, with a Gaussian penalty on the log scale."
    if any(model.has_heterotachy for model in models):
        yield (
            "Under +H, two classes of sites have their own branch lengths, to allow for "
            "heterotachy (compare Crotty et al. 2020), with a Gaussian penalty on the log ratios."
        )
    if any(model.is_recoded for model in models):
        groups = {
            "protein": "amino acids to the four SR4 groups (Susko and Roger 2007)",
            "mixed": "bases to purines and pyrimidines, and amino acids to the four SR4 groups "
            "(Susko and Roger 2007)",
        }.get(alphabet, "bases to purines and pyrimidines")
        yield f"The recoded analysis reduced {groups}."
    if any(model.is_general for model in models):
        yield "BH is the general Markov model (Barry and Hartigan 1987; Jayaswal et al. 2005)."


def _support(results: Results, is_consensus: bool) -> Iterator[str]:
    yield (
        "Under each model, support was estimated by resampling site log-likelihoods (RELL; Kishino "
        "et al. 1990) over the trees visited in searches with and without each clade, much as in "
        "the ultrafast bootstrap (Minh et al. 2013). Topologies were compared with the "
        "approximately unbiased (AU) test (Shimodaira 2002)."
    )
    if results.verdict.hypotheses:
        yield "Each prior hypothesis was represented by the best tree found that agreed with it."
    if len(results.verdict.models) > 1:
        yield (
            "For each clade, the log-likelihood difference between the best trees with and without "
            "it was computed under every model. An analysis was left out of that clade's mean "
            "support if its difference departed from the recommended model's by at least "
            f"{policy.VOTER_Z:g} standard errors. A recommended model with estimated profiles "
            "(+E) was used alone, and the recoded analysis had half the weight of the others."
        )
    if is_consensus:
        yield (
            "The recommended tree is the greedy consensus of the clades, ranked by that mean "
            "support, with branch lengths estimated under the recommended model. Any loci or "
            "stretches to which a clade owed all of its support were left out of that mean."
        )


def _confidence(is_complete: bool) -> Iterator[str]:
    least, most = policy.DISPUTED_CONFIDENCE
    yield (
        "The confidence in a clade, an estimate of the probability that it is true, was predicted "
        "by a logistic regression fitted to simulated clades and to empirical clades whose status "
        "a language model labelled from the literature. Its predictors "
        "were the probits of that mean support, of the lowest support under any model, and of the "
        "support on recoded data. The first two were computed after extrapolating each richer "
        "model's significant departure from the baseline. "
        "Where a few outlying loci or stretches of sites changed a clade's support by at "
        f"least {100 * policy.SUPPORT_CHANGE:.0f} percentage points, its confidence was computed "
        f"without them. Confidence was capped at {policy.MOST_CONFIDENCE_IN_DOUBT:.0%} for such "
        f"clades, for those with fewer than {policy.FEWEST_DECISIVE_SITES} decisive sites or left "
        "undecided by missing data, for any that gene trees significantly contradicted, and where "
        "a fit was saturated or had not converged. A clade of the baseline tree with support of "
        f"{policy.RECODED_DISSENT[1]:.0%} on recoded data was given a confidence of at least "
        f"{least:.0%}, and conflicting clades at most {most:.0%}; these bounds were phased in "
        f"linearly from a support of {policy.RECODED_DISSENT[0]:.0%}."
    )
    yield (
        "Clades of both the baseline and the recommended tree with confidence of at least "
        f"{ROBUST_FROM:.0%} were classed as robust."
        if is_complete
        else "The full set of models was not fitted, so no clade was classed as robust."
    )
    yield (
        "A clade of the baseline tree was taken to be biased if it depended on such loci or "
        "stretches, or if a richer model reduced its log-likelihood difference to under "
        f"{policy.KEPT_LEAD:.0%} of its value, and its extrapolated support by at least "
        f"{100 * policy.LOST_SUPPORT:.0f} percentage points. It was then "
        "classed as an artefact if it was absent from the recommended tree and had confidence "
        f"below {ARTEFACT_BELOW:.0%}, and otherwise as suspect if its confidence was below "
        f"{ACCUSED_BELOW:.0%}. Clades of the recommended tree alone, with confidence of at least "
        f"{RECOVERED_FROM:.0%} and no reason for a cap, were classed as recovered. Other clades "
        "were unsettled, unless they were prior hypotheses with confidence below "
        f"{ARTEFACT_BELOW:.0%} that the AU test rejected."
    )


def _searches(results: Results) -> Iterator[str]:
    settings, shape = LikelihoodSettings(results.settings), results.plan.shape
    if settings.fixed_tree:
        yield "The topology was fixed."
        return
    if settings.usual_tree:
        yield "The baseline tree was taken from a previous analysis."
    elif shape.taxa > MOST_TAXA_ENUMERATED or not shape.is_plain_dna:
        starts = counted(settings.searches, "starting tree")
        yield f"The baseline tree was found by NNI and SPR searches from {starts}."
    else:
        yield f"All {topology_count(shape.taxa):,} topologies were scored under the baseline model."
    if any(model_named(name).challenge for name in results.verdict.models):
        yield "Searches under the richer models began from the baseline tree."


def gene_trees(results: Results) -> Iterator[str]:
    yield (
        "A tree was inferred for each locus under the baseline model, and under the same with +D "
        "where that had the lower AIC. Gene and site concordance factors (Minh et al. 2020) were "
        "computed for each clade."
    )


def model_test(results: Results) -> Iterator[str]:
    test = results.table("model_test", "lrt").iloc[0]
    if test["replicates"]:
        yield (
            f"{fit_name(results, test['null_model'])} was tested against "
            f"{fit_name(results, test['alternative'])} by likelihood ratio on the baseline tree, "
            f"with {test['replicates']:,} parametric bootstrap replicates "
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
            "on ages were uniform within hard bounds, and the likelihood of branch lengths was "
            "approximated (dos Reis and Yang 2011)."
        )


def site_rates(results: Results) -> Iterator[str]:
    yield (
        "A hidden Markov chain of four gamma rates (Felsenstein and Churchill 1996) was fitted on "
        "the recommended tree, and tested against independent rates by likelihood ratio."
    )


def admixture(results: Results) -> Iterator[str]:
    yield "Possible mixtures were ranked by f3 and checked against the NJ tree (Kim et al. 2019)."
