"""A subset under a treatment. The evidence on these is mixed, so they serve only as checks."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.alignment.genetic_codes import GeneticCode
from phylowf.alignment.read import alphabet_to_json
from phylowf.alignment.recoding import GROUPS, recoded
from phylowf.alignment.subsets import Subsets
from phylowf.arrays import Integers
from phylowf.errors import UserError, listing
from phylowf.treatments.names import TREATMENTS, split_name
from phylowf.treatments.strip import sites_left
from phylowf.treatments.translate import codon_starts, translated


class Treated(NamedTuple):
    """
    Attributes:
        sites: Of the dataset, one for each column: for an amino acid, the first of its codon.
        removed: How many sites were stripped.
    """

    alignment: Alignment
    sites: Integers
    treatment: str = ""
    removed: int = 0

    def to_json(self) -> dict[str, Any]:
        described = alphabet_to_json(self.alignment) | {"sites": self.sites.tolist()}
        return described | {"treatment": self.treatment, "removed": self.removed}


def meaning_of(name: str, subsets: Subsets) -> tuple[str, str]:
    """`split_name`, unless the whole name is that of a locus or a set."""
    return (name, "") if name in subsets.loci or name in subsets.main else split_name(name)


def treat(
    alignment: Alignment,
    subsets: Subsets,
    sites: Integers,
    treatment: str,
    genetic_code: GeneticCode = 1,
    outliers: pd.DataFrame | None = None,
) -> Treated:
    """Apply one of `TREATMENTS`, or with an empty name none, to some sites of a dataset.

    Among DNA and protein, a treatment for DNA leaves the protein as it is.

    Args:
        outliers: For `masked`, the rows of `alignment/outliers.tsv`.

    Raises:
        UserError: If it cannot apply to them.
    """
    if not treatment:
        return Treated(alignment.at(sites), sites)
    check_treatment(alignment, subsets, sites, treatment, genetic_code)
    chosen = alignment.at(sites)
    if treatment == "masked":
        if outliers is None:
            raise UserError("`masked` needs the table of outliers.")
        return Treated(_masked(alignment, subsets, outliers).at(sites), sites, treatment)
    if treatment == "stripped":
        left = np.sort(np.concatenate([at[sites_left(own)] for at, own in chosen.by_alphabet()]))
        return Treated(chosen.at(left), sites[left], treatment, len(sites) - len(left))
    if treatment == "ry" and chosen.alphabet is DNA:
        return Treated(recoded(chosen, treatment), sites, treatment)
    if treatment in ("ry", "ry3"):
        columns, dna = chosen.by_alphabet()[0]
        wanted = np.flatnonzero((subsets.positions[sites[columns]] == 3) | (treatment == "ry"))
        symbols = chosen.symbols.copy()
        symbols[:, columns[wanted]] = recoded(dna.at(wanted), "ry").symbols
        return Treated(replace(chosen, symbols=symbols), sites, treatment)
    if chosen.alphabet is not PROTEIN:
        chosen, sites = _as_protein(alignment, subsets, sites, genetic_code)
    return Treated(recoded(chosen, treatment) if treatment in GROUPS else chosen, sites, treatment)


def _masked(alignment: Alignment, subsets: Subsets, outliers: pd.DataFrame) -> Alignment:
    symbols = alignment.symbols.copy()
    for row in outliers.itertuples():
        sites = subsets.columns.sites(np.arange(row.start - 1, row.end))
        symbols[alignment.taxa.index(row.taxon), sites] = ord("?")
    return replace(alignment, symbols=symbols)


def _as_protein(
    alignment: Alignment, subsets: Subsets, sites: Integers, genetic_code: GeneticCode
) -> tuple[Alignment, Integers]:
    """The whole codons among some sites, translated, and the amino acids, each in its place."""
    starts = codon_starts(subsets, sites)
    codes = subsets.genetic_codes(genetic_code)[subsets.columns.kept[starts]]
    found = translated(alignment, starts, codes)
    if alignment.is_protein is None:
        return found, starts
    residues = sites[alignment.is_protein[sites]]
    order = np.argsort(places := np.concatenate([starts, residues]))
    symbols = np.hstack([found.symbols, alignment.symbols[:, residues]])
    return replace(found, symbols=symbols).at(order), places[order]


def check_treatment(
    alignment: Alignment,
    subsets: Subsets,
    sites: Integers,
    treatment: str,
    genetic_code: GeneticCode,
) -> None:
    """Raise `UserError` unless `treat` can do this."""
    if treatment not in TREATMENTS:
        raise UserError(f"there is no treatment '{treatment}'. Choose from {listing(TREATMENTS)}.")
    if alignment.variable_only:
        raise UserError("a treatment needs the whole alignment, and this has only variable sites.")
    if alignment.at(sites).alphabet is PROTEIN:
        if treatment in ("ry", "ry3", "aa"):
            raise UserError(f"`{treatment}` is for DNA. For protein, use `dayhoff6` or `sr4`.")
    elif treatment not in ("ry", "stripped", "masked"):
        if not subsets.positions.any():
            raise UserError(f"`{treatment}` needs the codon positions. Give `codon_start`.")
        if treatment == "ry3":
            if not (subsets.positions[sites] == 3).any():
                raise UserError("this subset has no third positions. Use `ry`, or treat `all`.")
        elif len(codon_starts(subsets, sites)):
            _as_protein(alignment, subsets, sites, genetic_code)
        else:
            raise UserError(f"`{treatment}` needs whole codons, which this subset lacks.")
