"""Each clade under every analysis of a dataset, and under both models."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from phylowf.tree.constraints import split_of
from phylowf.tree.groups import group_names
from phylowf.tree.tree import Taxa

_COLUMNS = ["name", "taxa", "subset", "model", "is_recommended", "support", "status"]
LARGE_CHANGE = 50  # points of support


class Analysis(NamedTuple):
    """
    Attributes:
        clades: Its `clades.tsv`.
        supports: The share of the replicates with each split, by model, the recommended one last.
    """

    taxa: Taxa
    clades: pd.DataFrame
    supports: Mapping[str, Mapping[int, float]]

    def split(self, group: str) -> int | None:
        """Among the taxa that have data here; None if those leave nothing to test."""
        return split_of(set(group_names(group)), self.taxa)


def sensitivity_table(analyses: Mapping[str, Analysis]) -> pd.DataFrame:
    """A clade `depends` on the analysis if its recommended support changes by `LARGE_CHANGE`."""
    statuses = {
        subset: dict(zip(map(own.split, own.clades["taxa"]), own.clades["status"], strict=True))
        for subset, own in analyses.items()
    }
    rows = []
    for name, group in _groups(analyses):
        for subset, own in analyses.items():
            if (split := own.split(group)) is None:
                continue
            status, recommended = statuses[subset].get(split, "absent"), [*own.supports][-1]
            for model, shares in own.supports.items():
                support = round(100 * shares.get(split, 0.0), 1)
                rows.append((name, group, subset, model, model == recommended, support, status))
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"is_recommended": bool, "support": float})
    by_clade = table["support"].where(table["is_recommended"]).groupby(table["taxa"])
    change = by_clade.transform("max") - by_clade.transform("min")
    return table.assign(depends=change >= LARGE_CHANGE)


def _groups(analyses: Mapping[str, Analysis]) -> Iterator[tuple[str, str]]:
    """Each once, as the first analysis that has it writes it."""
    listed: list[str] = []
    for own in analyses.values():
        known = set(map(own.split, listed))
        for name, group in zip(own.clades["name"], own.clades["taxa"], strict=True):
            if own.split(group) not in known:
                known.add(own.split(group))
                listed.append(group)
                yield name, group
