"""A dataset's outlying stretches, on a tree that is found quickly."""

import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.layout import Layout
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import search
from phylowf.likelihood.inference.site_map import SiteMap
from phylowf.likelihood.inference.stretches import outlying_stretches

_COLUMNS = ["taxon", "locus", "start", "end", "score", "stretch"]


def outlier_table(alignment: Alignment | None, layout: Layout) -> pd.DataFrame:
    """A row for each taxon of each stretch, in the columns of the user's file; best first.

    Args:
        alignment: None, for data that can have no tree, gives no row.
    """
    rows = []
    if alignment is not None and len(alignment.taxa) > 3:
        data = Data.of(alignment).canonical
        sites = SiteMap(layout.kept + 1, layout.as_sites(layout.loci))
        fit = search(data, candidates(alignment, data, richer=False), 0, 0).ends[0]
        for number, own in enumerate(outlying_stretches(fit, data), 1):
            place = sites.locus_of(own.columns), *sites.ends(own.columns), round(own.score, 1)
            rows += [(name, *place, number) for name in sorted(fit.tree.names(own.taxa))]
    return pd.DataFrame(rows, columns=_COLUMNS)
