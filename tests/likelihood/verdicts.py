"""The stage with default settings, and what it says of one clade."""

from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.stage import infer
from phylowf.tree.groups import group_names


def judged(alignment, outgroup=(), **options):
    data = Data.of(alignment, outgroup=outgroup)
    return infer(alignment, data, candidates(alignment, data, general=False), **options)


def row_of(found, *names):
    clades, sides = found.tables["clades"], ({*names}, {*found.trees["reversible"].taxa} - {*names})
    (row,) = clades[[{*group_names(taxa)} in sides for taxa in clades["taxa"]]].itertuples()
    return row


def status_of(found, *names):
    return row_of(found, *names).status
