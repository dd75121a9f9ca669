"""Who has data in which locus, and leaving loci out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.layout import Layout, Loci
from phylowf.alignment.ranges import Ranges
from phylowf.arrays import Integers
from phylowf.errors import UserError, with_suggestion

UNASSIGNED = "unassigned"  # in `exclude_loci`, the columns that are in no locus


def sites_with_data(alignment: Alignment, loci: Loci) -> Integers:
    """How many of each locus's sites are neither gaps nor unknown, taxa by loci."""
    sites, ends = np.concatenate([*loci.values()]), np.cumsum([len(own) for own in loci.values()])
    is_stated = alignment.alphabet.masks != alignment.alphabet.any_state
    rows = (is_stated[row][sites] for row in alignment.with_distinct_states().symbols)
    return np.array([np.add.reduceat(row, [0, *ends[:-1]], dtype=int) for row in rows])


def sparse_loci(alignment: Alignment, loci: Loci, least: float) -> list[str]:
    """Those in which less than this share of the taxa have any data."""
    shares = (sites_with_data(alignment, loci) > 0).mean(axis=0)
    return [name for name, share in zip(loci, shares, strict=True) if share < least - 1e-9]


def occupancy_table(alignment: Alignment, loci: Loci, analysed: Sequence[str]) -> pd.DataFrame:
    """A row for each taxon in each locus."""
    counts, taxa = sites_with_data(alignment, loci), len(alignment.taxa)
    return pd.DataFrame(
        {
            "taxon": np.repeat(np.array(alignment.taxa, object), len(loci)),
            "locus": np.tile(np.array(list(loci), object), taxa),
            "sites": counts.ravel(),
            "share": (counts / [len(sites) for sites in loci.values()]).ravel(),
            "analysed": np.tile(np.isin(list(loci), analysed), taxa),
        }
    )


def named_columns(names: Sequence[str], layout: Layout) -> Integers:
    """The columns of some loci, sets or ranges, as `exclude_loci` lists them."""
    known = {UNASSIGNED: layout.unassigned} | layout.sets | layout.loci
    chosen = np.zeros(layout.column_count, bool)
    for name in names:
        if name in known:
            chosen[known[name]] = True
        elif name[0].isdigit() and "-" in name and not layout.from_folder:
            chosen[Ranges(layout.column_count).read(name, "`exclude_loci`")] = True
        else:
            remedy = "Mend the name." if layout.loci else "Give the loci under `partitions`."
            raise UserError(
                f"`exclude_loci`: there is no locus {with_suggestion(name, known)}. {remedy}"
            )
    return np.flatnonzero(chosen)
