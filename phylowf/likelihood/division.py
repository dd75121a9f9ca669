"""How a subset's loci and codon positions shape the model. `data.py` explains parts and strata."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.layout import Loci
from phylowf.alignment.periodicity import found_positions, frame_runs
from phylowf.alignment.subsets import Subsets
from phylowf.arrays import Integers
from phylowf.likelihood import policy
from phylowf.likelihood.models import BH_G, Model, general_parameter_count

_COLUMNS = ["part", "stratum", "locus", "position", "sites"]


class Division(NamedTuple):
    """
    Attributes:
        table: The `part` and the `stratum` of each `locus` and codon `position`, with its `sites`.
        subsets: The loci and codon positions themselves, however they were pooled.
        framed, frames: If codon positions were found unasked, the strata of the models that use
            them, and their `periodicity.frame_runs`.
    """

    parts: Loci
    strata: Loci
    table: pd.DataFrame
    subsets: Loci
    framed: Loci = {}  # noqa: RUF012
    frames: tuple[tuple[int, int, int], ...] = ()

    def to_json(self) -> dict[str, Any]:
        kinds = {kind: getattr(self, kind) for kind in ("parts", "strata", "subsets", "framed")}
        return {kind: {name: at.tolist() for name, at in of.items()} for kind, of in kinds.items()}

    def frame_table(self, columns: Integers) -> pd.DataFrame:
        """Args: columns: Each site's in the user's file."""
        rows = [(columns[first], columns[last], position) for first, last, position in self.frames]
        return pd.DataFrame(rows, columns=["start", "end", "position"])


@dataclass(frozen=True, eq=False)
class _Cell:
    """The columns that one locus has at one codon position; either name may be blank."""

    locus: str
    position: str
    columns: Integers
    variability: float

    @property
    def name(self) -> str:
        return ".".join(filter(None, [self.locus, self.position])) or "all"


def divide(
    alignment: Alignment, subsets: Subsets, sites: Integers, split: str, general: Model = BH_G
) -> Division:
    """Divide a subset as the setting `split` says.

    A part has edge lengths of its own, and so no fewer sites than the general model has parameters.
    Within a part, each locus and codon position is a stratum. Where those are too many or too
    short, the ones that vary alike are pooled. Under `auto`, DNA that was given no codon positions
    is searched for them.

    Args:
        alignment: The subset, which is these `sites` of the dataset that `subsets` describes.
    """
    fewest = general_parameter_count(general, 2 * len(alignment.taxa) - 3)
    parts = subsets.parts(sites, split, fewest)
    groups = [subsets.parts(sites, kind, 1) for kind in ("auto", "loci")]
    positions, loci = (_names_by_site({} if split == "none" else g, len(sites)) for g in groups)
    columns = pd.DataFrame({"part": _names_by_site(parts, len(sites)), "position": positions})
    columns["locus"], columns["variability"] = loci, _states_per_site(alignment)
    most = policy.MOST_PROTEIN_STRATA if alignment.alphabet.size >= 20 else policy.MOST_STRATA
    own = {name: at for group in groups if len(group) > 1 for name, at in group.items()}
    division = Division(parts, *_strata(columns, most), own)
    if (
        split != "auto"
        or subsets.positions.any()
        or not (found := found_positions(alignment)).any()
    ):
        return division
    names = np.array(["other", "pos1", "pos2", "pos3"], object)
    if np.count_nonzero(found == 0) < policy.FEWEST_IN_STRATUM:
        names[0] = "pos1"  # whose rate lies between the others'
    framed = _strata(columns.assign(position=names[found]), policy.MOST_FRAMED_STRATA)[0]
    return division._replace(framed=framed, frames=(*frame_runs(found),))


def _strata(columns: pd.DataFrame, most: int) -> tuple[Loci, pd.DataFrame]:
    kinds = columns.groupby(["part", "position"], sort=False)
    strata: Loci = {}
    rows = []
    for (part, position), kind in kinds:
        cells = [
            _Cell(str(locus), str(position), cell.index.to_numpy(), cell["variability"].mean())
            for locus, cell in kind.groupby("locus", sort=False)
        ]
        for pool in _pooled(cells, max(most // kinds.ngroups, 1)):
            name = pool[0].name if len(pool) == 1 else f"(pool {len(strata) + 1})"
            strata[name] = np.sort(np.concatenate([cell.columns for cell in pool]))
            rows += [(part or "all", name, c.locus, c.position, len(c.columns)) for c in pool]
    return strata, pd.DataFrame(rows, columns=_COLUMNS)


def by_locus(subsets: Subsets, sites: Integers, modelled: Collection[str]) -> Division:
    """Each locus as a stratum, for loci that have models of their own. All share branch lengths.

    Args:
        modelled: The names that have a model. The loci of such a set make one stratum.
    """
    sets = {name: at for name, at in subsets.main.items() if name in modelled}
    loci = subsets.parts(sites, "loci", 1)
    strata = replace(subsets, loci=sets | subsets.loci).parts(sites, "loci", 1)
    owners = np.empty(len(sites), object)
    for name, at in strata.items():
        owners[at] = name
    rows = [
        ("all", stratum, locus, "", count)
        for locus, at in loci.items()
        for stratum, count in Counter(owners[at]).items()
    ]
    return Division({}, strata, pd.DataFrame(rows, columns=_COLUMNS), loci if len(loci) > 1 else {})


def _names_by_site(groups: Loci, site_count: int) -> np.ndarray:
    """Blank if there is only one group."""
    names = np.full(site_count, "", object)
    for name, at in groups.items() if len(groups) > 1 else ():
        names[at] = name
    return names


def _states_per_site(whole: Alignment) -> Integers:
    counts = np.empty(whole.site_count, int)
    for columns, alignment in whole.by_alphabet():
        seen = np.zeros(alignment.site_count, alignment.alphabet.masks.dtype)
        for row in alignment.symbols:
            masks = alignment.alphabet.masks[row]
            seen |= np.where(np.bitwise_count(masks) == 1, masks, 0)
        counts[columns] = np.bitwise_count(seen)
    return counts


def _pooled(cells: list[_Cell], most: int) -> list[list[_Cell]]:
    if len(cells) <= most and min(len(cell.columns) for cell in cells) >= policy.FEWEST_IN_STRATUM:
        return [[cell] for cell in cells]
    ranked = sorted(cells, key=lambda cell: cell.variability)
    total = sum(len(cell.columns) for cell in cells)
    least = max(total / most if len(cells) > most else 0, policy.FEWEST_IN_STRATUM)
    pools: list[list[_Cell]] = []
    filled, left = least, total
    for cell in ranked:
        if not pools or (filled >= least and left >= policy.FEWEST_IN_STRATUM):
            pools.append([])
            filled = 0
        pools[-1].append(cell)
        filled, left = filled + len(cell.columns), left - len(cell.columns)
    return pools
