"""The tables of the stage `site_rates`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from phylowf.arrays import Integers
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import fit_nesting, fit_tree
from phylowf.likelihood.models import BH_G, Model, general_obstacle
from phylowf.likelihood.models.kinds import Rates
from phylowf.site_rates.fit import fit_chain
from phylowf.tree.tree import Tree


def site_rate_tables(
    data: Data, usual: Model, tree: Tree, loci: Mapping[str, Integers], numbers: Sequence[int]
) -> dict[str, pd.DataFrame]:
    """`fit` and `sites`, under the usual model with gamma rates and, if it can be fitted, BH+G.

    Args:
        loci: By their columns. Of those that overlap, the first takes the shared ones.
        numbers: What to call each column.
    """
    owners = np.full(data.site_count, "", object)
    for name, columns in reversed([*loci.items()]):
        owners[columns] = name
    runs = list(pd.Series(owners).groupby(owners, sort=False).indices.values())
    fits = [fit_tree(Model(usual.exchangeabilities, Rates.GAMMA), data, tree)]
    smallest = min(part.site_count for part in data.parts)
    is_dna = all(part.is_plain_dna for part in data.parts)
    if is_dna and not general_obstacle(Rates.GAMMA, len(data.taxa), smallest):
        fits.append(fit_nesting(BH_G, data, fits[0]))

    rows, sites = [], pd.DataFrame({"site": numbers, "locus": owners})
    for fit, column in zip(fits, ("rate", "rate_general"), strict=False):
        found = fit_chain(fit, data, runs)
        sites[column] = found.rates.round(4)
        rows.append((fit.model.name, *found[:3], found.p, fit.score))
    names = ["model", "log_likelihood", "autocorrelation", "statistic", "p"]
    return {
        "fit": pd.DataFrame(rows, columns=[*names, "log_likelihood_independent"]),
        "sites": sites,
    }
