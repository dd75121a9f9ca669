"""Reading a dataset's files before any job.

A bad one then costs no result, and its message is not buried in a failed job's.
"""

from collections.abc import Sequence
from pathlib import Path

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.alignment.frames import check_frames
from phylowf.alignment.notes import reading_notes, subset_notes
from phylowf.alignment.partitions import layout_in_use
from phylowf.alignment.read import Reading
from phylowf.alignment.subsets import BY_VERDICT, Subsets
from phylowf.clock.date_file import read_date_file
from phylowf.errors import UserError, listing, with_suggestion
from phylowf.files.limits import check_alignment_size
from phylowf.files.names import find_names, match_names
from phylowf.treatments.stage import check_treatment, meaning_of
from phylowf.tree.newick import read_trees, tree_labels
from phylowf.tree.tree import Taxa
from phylowf.workflow.ingest import excluded_taxa, ingest
from phylowf.workflow.naming import with_own_names
from phylowf.workflow.registry import STAGES
from phylowf.workflow.settings import Settings
from phylowf.workflow.user_trees import read_fixed_tree, read_usual_tree, tree_notes


def check_dataset(settings: Settings) -> list[str]:
    """Read all of a dataset's files, as its jobs will, and return their notes on them."""
    path = settings.origin
    if not Path(path).exists():
        return []  # it is still to be downloaded
    notes = []
    if settings.distances:
        from phylowf.distance.matrix import read_matrix

        names = read_matrix(path).taxa
        left_out, states = excluded_taxa(settings.exclude, names, path), ""
        taxa = placed = tuple(name for name in names if name not in left_out)
        strangers = [name for name in left_out if name not in names]
    else:
        reading, *_, strangers = ingest(path, settings)
        alignment, subsets = reading.alignment, _checked_subsets(reading, settings)
        _check_constant_sites(alignment, settings)
        notes = reading_notes(reading) + subset_notes(alignment, subsets, settings["genetic_code"])
        taxa, left_out, states = alignment.taxa, reading.deleted, alignment.alphabet.states
        has_trees = settings.trees or settings.fixed_tree or settings["usual_tree"]
        placed = _placed_taxa(alignment, subsets, settings.analyse) if has_trees else taxa
    _check_strangers(strangers, taxa, left_out, settings)
    outgroup = with_own_names(Settings, settings, taxa, left_out).outgroup
    if len(outgroup) >= len(taxa):
        raise UserError(f"{path}: `outgroup` names every taxon. Leave the ingroup out of it.")
    optional = [*left_out, *set(taxa).difference(placed)]
    if settings.trees:
        read_trees(settings.trees, placed, optional, partial=True)
    read_fixed_tree(settings.fixed_tree, placed, optional)
    if settings["usual_tree"]:
        read_usual_tree(settings["usual_tree"], placed, optional)
    for stage in STAGES.values():
        stage.check(with_own_names(stage.settings, settings, taxa, left_out), taxa, states)
    notes += tree_notes(settings, taxa, left_out, outgroup)
    if settings["dates"]:
        notes += read_date_file(settings["dates"], taxa, left_out).notes
    return notes


def _check_strangers(names: list[str], taxa: Taxa, left_out: Taxa, settings: Settings) -> None:
    """A name under `exclude` that the data lack must be in one of the user's trees."""
    if names:
        paths = filter(None, (settings.trees, settings.fixed_tree))
        in_trees = match_names(names, {label for path in paths for label in tree_labels(path)})
        known = [*taxa, *set(left_out).difference(names)]
        find_names([n for n in names if n not in in_trees], known, f"{settings.origin}: `exclude`")


def _checked_subsets(reading: Reading, settings: Settings) -> Subsets:
    if (
        reading.alignment.alphabet is PROTEIN
        and settings.codon_start
        and not len(reading.layout.protein)
    ):
        raise UserError(f"{settings.origin}: these are protein sequences. Remove `codon_start`.")
    subsets = Subsets.of(layout_in_use(reading.layout, settings.partitions), settings.codon_start)
    subsets.check(settings.partitions or settings.origin)
    if settings["split"] == "loci" and not subsets.loci:
        raise UserError("`split: loci` needs `partitions`, or a folder of loci under `alignment`.")
    if unknown := [
        with_suggestion(n, subsets.loci)
        for n in settings["locus_models"]
        if n not in subsets.columns.loci | subsets.columns.sets
    ]:
        raise UserError(f"`locus_models`: there is no locus {listing(unknown)}. Mend the name.")
    check_frames(reading.alignment, subsets, settings["genetic_code"])
    for name in settings.analyse:
        base, treatment = meaning_of(name, subsets)
        sites = subsets.sites("all" if base in BY_VERDICT and subsets.loci else base)
        try:
            if treatment:
                check_treatment(
                    reading.alignment, subsets, sites, treatment, settings["genetic_code"]
                )
        except UserError as error:
            raise UserError(f"`analyse`, {name}: {error}") from error
    if "gene_trees" in settings.stages and not subsets.loci:
        raise UserError("`gene_trees` needs `partitions`, or a folder of loci under `alignment`.")
    return subsets


def _check_constant_sites(alignment: Alignment, settings: Settings) -> None:
    if not (counts := settings.constant_sites):
        return
    if alignment.alphabet is not DNA:
        raise UserError(f"{settings.origin}: there are protein sequences. Remove `constant_sites`.")
    if not any(counts):
        raise UserError("`constant_sites` adds no site. Count those of the whole alignment.")
    place = f"{settings.origin} with `constant_sites`"
    check_alignment_size(place, len(alignment.taxa), alignment.site_count + sum(counts))


def _placed_taxa(alignment: Alignment, subsets: Subsets, analysed: Sequence[str]) -> Taxa:
    """Those that a user's tree must have: it may lack a taxon without data, as IQ-TREE's do."""

    def with_data(name: str) -> set[str]:
        # Which loci pass is not known yet, so only a taxon that is in all of them is certain.
        pieces = subsets.loci.values() if name in BY_VERDICT else [subsets.sites(name)]
        found = (alignment.at(sites).without_empty_rows().taxa for sites in pieces)
        return set(alignment.taxa).intersection(*filter(None, found))

    placed = set().union(*(with_data(meaning_of(name, subsets)[0]) for name in analysed))
    return tuple(sorted(placed)) if len(placed) > 2 else alignment.taxa
