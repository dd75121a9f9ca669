"""The matched-pairs tests of every pair of taxa, and what they say of a subset as a whole."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from phylowf import LEVEL, SMALL_EFFECT
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.divergence import divergence_matrices
from phylowf.arrays import Integers
from phylowf.symmetry.corrections import benjamini_hochberg, holm
from phylowf.symmetry.outliers import compositions, outlying
from phylowf.symmetry.statistics import TESTS, matched_pairs

_NOTES = (
    "",
    "no Ababneh test: the margins fix every exchange, which leaves it no degree of freedom",
    "no tests: the sequences do not differ",
    "no tests: the sequences have no unambiguous site in common",
)


@dataclass(frozen=True, eq=False)
class PairTests:
    """Attributes: values: Arrays over the pairs `first`, `second`."""

    alignment: Alignment
    first: Integers
    second: Integers
    values: dict[str, np.ndarray]

    @classmethod
    def of(cls, alignment: Alignment) -> "PairTests":
        runs = [_test_run(*run) for run in divergence_matrices(alignment)]
        values = {key: np.concatenate([run.pop(key) for run in runs]) for key in list(runs[0])}
        # The pairs are not independent, so Holm's correction serves for both tests together.
        adjusted = holm(np.concatenate([values["bowker_p"], values["stuart_p"]]))
        values["p_holm"] = np.fmin(*adjusted.reshape(2, -1))
        return cls(alignment, values.pop("first"), values.pop("second"), values)

    def pairs(self, most: int | None = None) -> pd.DataFrame:
        """A row for each pair, or for the `most` that have the smallest Bowker p-values."""
        listed = np.arange(len(self.first))
        if most is not None and most < len(listed):
            listed = np.sort(np.argsort(self.values["bowker_p"], kind="stable")[:most])
        values, taxa = {k: v[listed] for k, v in self.values.items()}, self.alignment.taxa
        reason = sum(values[key] == 0 for key in ("ababneh_df", "bowker_df", "sites"))
        return pd.DataFrame(
            {
                "taxon1": pd.Categorical.from_codes(self.first[listed], taxa),
                "taxon2": pd.Categorical.from_codes(self.second[listed], taxa),
                **values,
                "note": pd.Categorical.from_codes(reason, _NOTES),
            }
        )

    def taxa(self) -> pd.DataFrame:
        counts, effects = self.alignment.state_counts(), self.values["effect"]
        sites, partners = counts.sum(axis=1), self._per_taxon(~np.isnan(effects))
        with np.errstate(invalid="ignore"):
            mean_effect = self._per_taxon(np.nan_to_num(effects)) / partners
        failed_pairs = self._per_taxon(self.values["p_holm"] < LEVEL).astype(int)
        states = self.alignment.alphabet.states
        frequencies, distances, directions = compositions(counts, states)
        is_outlying = outlying(distances, failed_pairs > 0)
        return pd.DataFrame(
            {
                "taxon": self.alignment.taxa,
                "sites": sites,
                **dict(zip(states, frequencies.T, strict=True)),
                "mean_effect": mean_effect,
                "failed_pairs": failed_pairs,
                "distance": distances,
                "outlying": is_outlying,
                "direction": [directions(t) if far else "" for t, far in enumerate(is_outlying)],
                "note": np.where(partners > 0, "", "no unambiguous site in common with any taxon"),
            }
        )

    def summary(self) -> dict[str, Any]:
        """The least adjusted p-value, the largest effect, and the most divergent pair's tests."""
        values = self.values
        summary = {
            "sites": self.alignment.site_count,
            "p": np.fmin.reduce(values["p_holm"]),
            "effect": np.fmax.reduce(values["effect"]),
            "pairs_tested": np.count_nonzero(values["bowker_df"]),
            "failed_pairs": np.count_nonzero(values["p_holm"] < LEVEL),
        }
        if not summary["pairs_tested"]:
            return summary
        pair = np.nanargmax(values["divergence"])
        names = (self.alignment.taxa[taxon[pair]] for taxon in (self.first, self.second))
        summary |= dict(zip(("divergent_taxon1", "divergent_taxon2"), names, strict=True))
        return summary | {f"divergent_{test}_p": values[f"{test}_p"][pair] for test in TESTS}

    def _per_taxon(self, values: np.ndarray) -> np.ndarray:
        count = len(self.alignment.taxa)
        return np.bincount(self.first, values, count) + np.bincount(self.second, values, count)


def _test_run(first: Integers, second: Integers, counts: Integers) -> dict[str, np.ndarray]:
    row_sums, column_sums = np.einsum("pij->pi", counts), np.einsum("pij->pj", counts)
    sites = row_sums.sum(axis=1)
    with np.errstate(invalid="ignore"):
        effect = np.abs(row_sums - column_sums).sum(axis=1) / (2 * sites)
        divergence = (sites - np.einsum("pii->p", counts)) / sites
    located = {"first": first, "second": second, "sites": sites}
    return located | matched_pairs(counts) | {"effect": effect, "divergence": divergence}


def verdicts(summaries: Mapping[str, dict[str, Any]], *families: Collection[str]) -> pd.DataFrame:
    """Judge each subset. The false discovery rate is controlled in each family, such as loci."""
    divergent = ["divergent_taxon1", "divergent_taxon2", *(f"divergent_{t}_p" for t in TESTS)]
    columns = ["sites", "p", "effect", "pairs_tested", "failed_pairs", *divergent]
    table = pd.DataFrame(list(summaries.values()), index=list(summaries), columns=columns)
    adjusted = table["p"].copy()
    for family in families:
        adjusted[list(family)] = benjamini_hochberg(table["p"][list(family)].to_numpy())
    fails, untestable = adjusted < LEVEL, adjusted.isna()
    table.insert(3, "verdict", np.select([untestable, fails], ["untestable", "fail"], "pass"))
    table.insert(4, "p_adjusted", adjusted)
    table["note"] = np.select(
        [untestable, fails & (table["effect"] < SMALL_EFFECT), table["divergent_ababneh_p"].isna()],
        [
            "no two sequences differ at a site where both are known",
            f"the difference is small: no two compositions are {SMALL_EFFECT:.0%} apart",
            "the most divergent pair's Ababneh test has no degree of freedom",
        ],
        "",
    )
    return table.rename_axis("subset").reset_index()
