"""Where an alignment's sites lie in the user's own terms."""

from typing import NamedTuple

import numpy as np

from phylowf.alignment.layout import Loci
from phylowf.arrays import Integers


class SiteMap(NamedTuple):
    """
    Attributes:
        columns: Each site's column in the user's file, from 1. Added constant sites have none.
        subsets: The loci and codon positions among which a clade's lead is divided.
    """

    columns: Integers
    loci: Loci = {}  # noqa: RUF012
    subsets: Loci = {}  # noqa: RUF012

    def ends(self, sites: Integers) -> tuple[int, int]:
        """The first and the last column of some sites."""
        own = self.columns[sites[sites < len(self.columns)]]
        return int(own.min()), int(own.max())

    def locus_of(self, sites: Integers) -> str:
        """The one that has most of these sites, if any has some."""
        is_meant = np.zeros(max(len(self.columns), sites.max() + 1), bool)
        is_meant[sites] = True
        counts = {name: is_meant[own].sum() for name, own in self.loci.items()}
        return max(counts, key=counts.__getitem__) if any(counts.values()) else ""
