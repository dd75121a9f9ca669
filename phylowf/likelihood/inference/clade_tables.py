"""The verdict on each clade, as tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from phylowf import LEVEL
from phylowf.likelihood.data import Data
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.inference.judgement import Clade, Judge
from phylowf.likelihood.inference.reasons import reason
from phylowf.likelihood.inference.site_map import SiteMap
from phylowf.likelihood.inference.support import Support
from phylowf.likelihood.inference.topology_tests import TreeTests
from phylowf.likelihood.models import CHALLENGES, Model
from phylowf.tree.constraints import reordered_split, split_of
from phylowf.tree.groups import as_clade, group_text
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree
from phylowf.verdict.status import ACCUSED, ARTEFACT_BELOW, DISPUTED, Status, in_percent

CLADE_COLUMNS = [
    "name", "taxa", "in_usual", "in_recommended", "support_usual", "support_recommended",
    "lead_usual", "lead_recommended", "shift_z", "status", "cause", "confidence", "reason",
    "members", "rival", "lead_usual_sd", "lead_recommended_sd", "support_given",
    *(f"{measure}_{name}" for measure in ("support", "lead") for name in CHALLENGES),
    "support_blocks", "decisive_sites", "doubt", "p_au_usual", "p_au_recommended", "tree", "number",
    "note",
]  # fmt: skip
_LEAD_COLUMNS = ["taxa", "subset", "sites", "lead_usual", "lead_recommended"]
_INFLUENCE_COLUMNS = [
    "taxa", "locus", "start", "end", "lead", "lead_without", "support_without", "model", "kind",
    "outliers", "set_aside", "least_without", "most_without", "recoded_without",
]  # fmt: skip
_UNTESTED = "too few of its taxa, or of the others, have data in this subset"
_MOST_WINDOWS = 400


@dataclass(frozen=True, eq=False)
class CladeTables:
    judge: Judge
    data: Data
    site_map: SiteMap
    hypotheses: Hypotheses
    tests: Mapping[Model, TreeTests]

    @cached_property
    def rows(self) -> list[tuple[str, Sequence[str], Clade | None]]:
        """Each one's name, taxa and verdict: the user's clades, and then the others by status."""
        taxa, named = self.data.taxa, self.hypotheses.splits(self.data.taxa)
        clades = {clade.split: clade for clade in self.judge.clades(named)}
        for clade in (clades[split] for split in named & clades.keys()):
            p_au = self.tests[self.judge.recommended].p_au_of_split(clade.split)
            if (
                clade.status is Status.UNSETTLED
                and p_au < LEVEL
                and clade.confidence < ARTEFACT_BELOW
            ):
                clades[clade.split] = clade._replace(status=Status.REJECTED)
        found: list[tuple[str, Sequence[str], Clade | None]] = [
            (name, names, clades.get(split_of(names, taxa) or 0))
            for name, names in self.hypotheses.clades.items()
        ]
        others = sorted((c for c in clades.values() if c.split not in named), key=self._importance)
        return found + [("", self._by_name.smaller_side(self._named(c.split)), c) for c in others]

    @cached_property
    def _by_name(self) -> Tree:
        return self.judge.tree.in_name_order()

    def _named(self, split: int) -> int:
        return reordered_split(split, self.data.taxa, self._by_name.taxa)

    @cached_property
    def _block_support(self) -> Support:
        return self.judge.votes.by_block(self.site_map.loci)

    def _importance(self, clade: Clade) -> tuple[int, float]:
        """Accused clades by the usual support that they had; the others by confidence."""
        usual = self.judge.votes.by_model[self.judge.usual].get(clade.split, 0.0)
        weight = usual if clade.status in ACCUSED else clade.confidence
        return list(Status).index(clade.status), -round(weight, 3)

    def _shown(self) -> Iterator[tuple[str, Clade]]:
        """The clades that are named or disputed, or whose fate hangs on some sites."""
        seen = set()
        for name, names, clade in self.rows:
            if (
                clade
                and clade.split not in seen
                and (name or clade.influence or clade.status in DISPUTED)
            ):
                seen.add(clade.split)
                yield group_text(names), clade

    def clade_table(self) -> pd.DataFrame:
        rows = []
        for name, names, clade in self.rows:
            row: dict[str, Any] = {
                "name": name,
                "taxa": group_text(names),
                "cause": "",
                "doubt": "",
            }
            row |= {"members": row["taxa"], "status": str(Status.UNSETTLED), "note": _UNTESTED}
            row |= {"in_usual": False, "in_recommended": False}
            row["reason"] = f"It was not tested: {_UNTESTED}."
            rows.append(row | (self._measures(clade) if clade else {}))
        table = pd.DataFrame(rows, columns=CLADE_COLUMNS)
        absent = [
            f"{m}_{name}" for m in ("support", "lead") for name in self.judge.evidence.lacking
        ]
        absent += [] if self.hypotheses.usual else ["support_given"]
        return table.drop(columns=absent).assign(number=table.index + 1)

    def _measures(self, clade: Clade) -> dict[str, Any]:
        judge, split, comparison = self.judge, clade.split, clade.comparison
        outgroup = sorted(judge.tree.names(self.data.outgroup))
        side = as_clade(self._by_name, self._named(split), outgroup)
        row: dict[str, Any] = {
            "tree": topology(comparison.having),
            "rival": topology(comparison.rival),
            "status": str(clade.status),
            "cause": clade.cause,
            "doubt": str(clade.doubt or ""),
            "confidence": in_percent(clade.confidence),
            "reason": reason(clade, judge, self.site_map),
            "members": group_text(self._by_name.names(side)),
            "shift_z": round(comparison.shift_z(judge.usual, judge.recommended), 2),
            "in_usual": split in judge.usual_tree.splits,
            "in_recommended": split in judge.tree.splits,
            "support_given": self.hypotheses.given_support.get(split, np.nan),
            "support_blocks": round(100 * self._block_support.get(split, 0.0), 1),
            "decisive_sites": clade.decisive_sites,
            "note": "; ".join(f"under {model.name}, {flaw}" for model, flaw in judge.flaws),
        }
        if self.hypotheses.usual and split not in self.hypotheses.given_support:
            row["note"] = "; ".join(
                filter(None, [row["note"], "your tree lacks it, or its support"])
            )
        roles = {"usual": judge.usual, "recommended": judge.recommended}
        for role, model in (roles | judge.evidence.challengers).items():
            row[f"support_{role}"] = round(100 * judge.votes.by_model[model].get(split, 0.0), 1)
            row[f"lead_{role}"] = round(comparison.lead(model), 2)
        for role, model in roles.items():
            row[f"lead_{role}_sd"] = round(comparison.deviation(model), 2)
            row[f"p_au_{role}"] = self.tests[model].p_au_of_split(split)
        return row

    def lead_table(self) -> pd.DataFrame:
        """How much of each shown clade's lead lies in each locus and codon position."""
        rows, models = [], (self.judge.usual, self.judge.recommended)
        for taxa, clade in self._shown():
            leads = np.array([self.data.by_site(clade.comparison.leads[m]) for m in models])
            for subset, at in self.site_map.subsets.items():
                rows.append((taxa, subset, len(at), *leads[:, at].sum(axis=1).round(2)))
        return pd.DataFrame(rows, columns=_LEAD_COLUMNS)

    def site_lead_table(self) -> pd.DataFrame:
        """Each shown clade's lead in equal runs of sites, for a figure."""
        columns, rows = self.site_map.columns, []
        runs = np.array_split(np.arange(len(columns)), min(_MOST_WINDOWS, len(columns)))
        for taxa, clade in self._shown():
            model = clade.influence.model if clade.influence else self.judge.recommended
            leads = self.data.by_site(clade.comparison.leads[model])
            rows += [
                (taxa, model.name, *self.site_map.ends(at), round(leads[at].sum(), 3))
                for at in runs
            ]
        return pd.DataFrame(rows, columns=["taxa", "model", "start", "end", "lead"])

    def influence_table(self) -> pd.DataFrame:
        rows = []
        for taxa, clade in self._shown():
            if not (found := clade.influence):
                continue
            without = round(found.lead, 2), round(100 * found.support, 1), found.model.name
            shares = [
                round(100 * own.get(clade.split, 0.0), 1)
                for model, own in found.votes.by_model.items()
                if not model.is_recoded
            ]
            recoded = found.votes.recoded
            on_recoded = (
                np.nan if recoded is None else round(100 * recoded.get(clade.split, 0.0), 1)
            )
            for place, lead in zip(found.places, found.leads, strict=True):
                where = (
                    place.locus or self.site_map.locus_of(place.sites),
                    *self.site_map.ends(place.sites),
                )
                names = sorted(self.judge.tree.names(place.taxa))
                outliers = group_text(names) if names else ""
                kind = "locus" if place.locus else "stretch"
                is_aside = any(np.array_equal(place.sites, p.sites) for p in self.judge.set_aside)
                row = taxa, *where, round(lead, 2), *without, kind, outliers, is_aside
                rows.append((*row, min(shares), max(shares), on_recoded))
        return pd.DataFrame(rows, columns=_INFLUENCE_COLUMNS)
