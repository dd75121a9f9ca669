"""A plain sentence or two on why a clade has its status."""

from collections.abc import Iterator

from phylowf.errors import in_prose
from phylowf.files.names import taxon_labels
from phylowf.likelihood.inference.dependence import Influence
from phylowf.likelihood.inference.influence import Place
from phylowf.likelihood.inference.judgement import Clade, Judge
from phylowf.likelihood.inference.site_map import SiteMap
from phylowf.likelihood.models import Model
from phylowf.tree.tree import members
from phylowf.verdict.phrases import CHALLENGE_WORDS, columns_named
from phylowf.verdict.status import RECOVERED_FROM, ROBUST_FROM, Doubt, shown_range, shown_support

_CAUSES = {
    "lineages": "Composition that differs among lineages",
    "sites": "Composition that differs among sites",
    "both": "Composition that differs among both lineages and sites",
    "rates": "Heterotachy, or rates that shift among lineages at some sites,",
}


def reason(clade: Clade, judge: Judge, site_map: SiteMap) -> str:
    shares = {m: own.get(clade.split, 0.0) for m, own in judge.votes.by_model.items()}
    shown = {model: f"{shown_support(100 * share)}%" for model, share in shares.items()}
    least, most = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
    whole = [100 * share for model, share in shares.items() if not model.is_recoded]
    span = shown_range(whole) + " across the models" * (len(whole) > 1)
    span += "".join(f" and {shown[m]} on recoded data" for m in shares if m.is_recoded)
    has_span = f"its support is {span}"
    match clade.doubt:
        case Doubt.INFLUENCE if clade.influence:
            return _influence(clade.influence, shown[clade.influence.model], judge, site_map)
        case Doubt.NO_OVERLAP:
            share = "shares" if clade.strangers.bit_count() == 1 else "share"
            return (
                f"{_names(clade.strangers, judge)} {share} no site with the taxa on the other side "
                "of this branch, so missing data leave it undecided."
            )
        case Doubt.FEW_SITES:
            count = {0: "No site has", 1: "Only 1 site has"}.get(clade.decisive_sites)
            count = count or f"Only {clade.decisive_sites} sites have"
            return f"{count} data on all four sides of its branch, which is too few to rely on."
        case Doubt.GENE_TREES:
            return (
                f"The gene trees more often resolve its branch in another way, though {has_span}."
            )
        case Doubt.OUTLIER:
            places = in_prose(list(_places(judge.stretches_on(clade.split), judge, site_map)), 4)
            return f"Its branch is distorted by {places}; the treatment `masked` hides those cells."
        case Doubt.COMPOSITION | Doubt.RATES:
            return _bias(clade, judge, shown)
        case Doubt.OUTGROUP:
            return f"Its rival only moves the outgroup, so the doubt is about the root: {has_span}."
        case Doubt.DISAGREEMENT:
            return (
                f"The analyses disagree: its support is {shown[most]} {_under(most, judge)}, but "
                f"{shown[least]} {_under(least, judge)}."
            )
        case Doubt.WEAK_SIGNAL if clade.confidence >= ROBUST_FROM:
            return f"The usual tree lacks it, though {has_span}."
        case Doubt.WEAK_SIGNAL if clade.confidence >= RECOVERED_FROM:
            return f"It falls a little short of robust: {has_span}."
        case Doubt.WEAK_SIGNAL if shares[most] < 0.05:
            return f"No analysis favours it: {has_span}."
        case Doubt.WEAK_SIGNAL if shares[most] < 0.5 and clade.confidence < 1 - RECOVERED_FROM:
            return f"The analyses speak against it: {has_span}."
        case Doubt.WEAK_SIGNAL:
            return f"There is too little signal to rely on it: {has_span}."
        case Doubt.INCOMPLETE:
            lacking = in_prose([CHALLENGE_WORDS[c].subject for c in judge.evidence.lacking], 4)
            return f"Its support is {span}, but the chosen models did not test it for {lacking}."
        case Doubt.FLAWED_FIT:
            model, flaw = judge.flaws[0]
            return f"Its support is {span}, but under {model.name} {flaw}."
    return f"It survived every challenge: {has_span}, and it hangs on no one locus or stretch."


def _under(model: Model, judge: Judge) -> str:
    if model.is_recoded:
        return "on recoded data"
    return f"under the usual model, {model.name}" if model == judge.usual else f"under {model.name}"


def _bias(clade: Clade, judge: Judge, shown: dict[Model, str]) -> str:
    comparison = clade.comparison
    sign = 1 if clade.split in judge.usual_tree.splits else -1
    richer = (model for model in shown if model != judge.usual and not model.is_recoded)
    model = min(richer, key=lambda own: sign * comparison.lead(own))
    before, after = (round(comparison.lead(own), 2) for own in (judge.usual, model))  # as tabled
    recoded = (judge.votes.recoded or {}).get(clade.split, 0.0)
    dissent = f" But recoded data still give it {shown_support(100 * recoded)}%."
    return (
        f"{_CAUSES[clade.cause]} {'favours' if sign > 0 else 'hides'} it: its support "
        f"is {shown[judge.usual]} under {judge.usual.name} and {shown[model]} under {model.name}, "
        f"and its lead in log-likelihood goes from {before:z.1f} to {after:z.1f}."
    ) + dissent * (judge.votes.dissent.get(clade.split) == 1)


def _influence(found: Influence, support: str, judge: Judge, site_map: SiteMap) -> str:
    places = in_prose(list(_places(found.places, judge, site_map)), 4)
    is_one, is_for = len(found.places) == 1 and bool(found.places[0].locus), sum(found.leads) > 0
    claim = f"It hangs on {places}" if is_for else f"The evidence against it comes from {places}"
    return (
        f"{claim}: without {'that locus' if is_one else 'those sites'}, its support under "
        f"{found.model.name} goes from {support} to {shown_support(100 * found.support)}%."
    ) + " It is not robust while those sites stand against it." * (found.support >= ROBUST_FROM)


def _places(places: list[Place], judge: Judge, site_map: SiteMap) -> Iterator[str]:
    if loci := [place.locus for place in places if place.locus]:
        yield f"the {'locus' if len(loci) == 1 else 'loci'} {in_prose(loci, 4)}"
    for place in (place for place in places if not place.locus):
        words = columns_named(*site_map.ends(place.sites), site_map.locus_of(place.sites))
        if place.taxa:
            verb = "does" if place.taxa.bit_count() == 1 else "do"
            words += f" (where {_names(place.taxa, judge)} {verb} not match the other taxa)"
        yield words


def _names(taxa: int, judge: Judge) -> str:
    labels = taxon_labels(judge.tree.taxa)
    return in_prose(sorted(labels[taxon] for taxon in members(taxa)), 5)
