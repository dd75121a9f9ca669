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
        """The one that has these sites, or both ends' if they cross into others."""
        is_meant = np.zeros(max(len(self.columns), sites.max() + 1), bool)
        is_meant[sites] = True
        met = sorted((own.min(), name) for name, own in self.loci.items() if is_meant[own].any())
        return " to ".join(dict.fromkeys(name for _, name in met[:1] + met[-1:]))
