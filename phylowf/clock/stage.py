"""The clock stage: roots, tests of the clock, dates and smoothed ages."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phylowf.arrays import Floats
from phylowf.clock.dating import ESTIMATE_COLUMNS, Dating, date_tips, regression_table
from phylowf.clock.fit import Clock
from phylowf.clock.free import Free
from phylowf.clock.langley_fitch import langley_fitch
from phylowf.clock.relative_rates import relative_rates
from phylowf.clock.roots import root_to_tip_fits
from phylowf.clock.smoothing import Calibrated, age_limits, smoothed_ages
from phylowf.errors import UserError
from phylowf.likelihood.part import Part
from phylowf.tree.labels import clade_labels, node_names
from phylowf.tree.newick import quoted
from phylowf.tree.rooting import edge_between, midpoint, rooted_on
from phylowf.tree.tree import Tree

_TEST = ["log_likelihood_null", "log_likelihood_alternative", "statistic", "df", "p", "note"]
_ROOTINGS = ("paralogues", "outgroup", "clock", "midpoint")  # in the order of trust


class ClockResults(NamedTuple):
    """Trees and tables are keyed by the files' names; `calibrated` is for relaxed clocks."""

    trees: dict[str, Tree | None]
    tables: dict[str, pd.DataFrame]
    calibrated: Calibrated


def clock_stage(
    free: Free,
    seed: int,
    outgroup: Sequence[str] = (),
    paralogues: Sequence[Sequence[str]] = (),
    dates: Floats | None = None,
    loci: Sequence[Part] = (),
    calibrations: Sequence[Mapping[str, Any]] = (),
) -> ClockResults:
    """The root is that of the paralogues or the outgroup, or else where the clock fits best."""
    groups = {"paralogues": paralogues, "outgroup": [outgroup] if outgroup else []}
    edges = {name: edge_between(free.tree, *taxa) for name, taxa in groups.items() if taxa}
    given = next((edge for edge in edges.values() if edge is not None), None)
    edges["clock"], best = free.clock(also=[edge for edge in edges.values() if edge is not None])
    edge, clock = (edges["clock"], best) if given in (None, edges["clock"]) else free.clock(given)
    assert edge is not None

    heights = root_to_tip_fits(free.tree)[0]
    rooted = {
        n: None if e is None else rooted_on(free.tree, e, heights[e]) for n, e in edges.items()
    }
    rooted["midpoint"] = rooted_on(free.tree, *midpoint(free.tree))
    used = next(name for name in _ROOTINGS if rooted.get(name))

    dating = Dating({"note": "no `dates` were given"}, [])
    regression = pd.DataFrame(columns=["taxon", "date", "distance", "fitted", "z", "outlier"])
    if dates is not None:
        dating = date_tips(free, (edge, clock), dates, seed, given)
        if dating.edge is not None:
            regression = regression_table(free.tree, dating.edge, dates)
    smoothed, ages = _smoothed(free, edge, dating, dates, calibrations)

    trees = {f"rooted_{name}": rooted.get(name) for name in _ROOTINGS}
    trees |= {"clock": clock.tree.with_lengths(clock.lengths), "dated": dating.tree}
    tables = {
        "roots": _root_table(rooted, used),
        "test": pd.DataFrame([{"model": free.model.name, "root": used} | free.test(clock)]),
        "relative_rates": relative_rates(rooted_on(free.tree, edge), free.part.patterns),
        "langley_fitch": _langley_fitch_table(free, clock, loci),
        "tip_dates": pd.DataFrame([dating.estimate], columns=ESTIMATE_COLUMNS),
        "date_tests": pd.DataFrame(dating.tests, columns=["null_model", "alternative", *_TEST]),
        "root_to_tip": regression,
        "node_ages": ages,
    }
    calibrated = _calibrated(free, edge, dating, dates, calibrations)
    return ClockResults(trees | {"smoothed": smoothed}, tables, calibrated)


def _calibrated(
    free: Free,
    edge: int,
    dating: Dating,
    dates: Floats | None,
    calibrations: Sequence[Mapping[str, Any]],
) -> Calibrated:
    """Dates set the scale by themselves only if they carry a signal."""
    tip_ages = None if dates is None else dates.max() - dates
    if dating.tree and dating.edge is not None:
        edge = dating.edge
    tree = rooted_on(free.tree, edge, root_to_tip_fits(free.tree, tip_ages)[0][edge])
    unlimited = age_limits(tree, [], tip_ages)
    if not (calibrations or dating.tree):
        return Calibrated(tree, *unlimited, str(dating.estimate["note"]))
    if not free.tree.is_resolved:
        return Calibrated(tree, *unlimited, "the tree has a polytomy")
    try:
        return Calibrated(tree, *age_limits(tree, calibrations, tip_ages))
    except UserError as error:
        return Calibrated(tree, *unlimited, str(error))


def _root_table(rooted: Mapping[str, Tree | None], used: str) -> pd.DataFrame:
    rows = []
    for name, tree in rooted.items():
        side = tree and tree.smaller_side(tree.clades[tree.children[tree.root][0]])
        note = "" if side else "no edge of the tree parts these taxa from the others"
        rows.append((name, side and ",".join(map(quoted, side)), name == used, note))
    return pd.DataFrame(rows, columns=["method", "below", "used", "note"])


def _langley_fitch_table(free: Free, clock: Clock, loci: Sequence[Part]) -> pd.DataFrame:
    lacking = {"note": "it needs two loci, each with all its sites"}
    rows = langley_fitch(free, clock, loci) if len(loci) > 1 else [lacking]
    return pd.DataFrame(rows, columns=["effect", "loci", *_TEST])


def _smoothed(
    free: Free,
    edge: int,
    dating: Dating,
    dates: Floats | None,
    calibrations: Sequence[Mapping[str, Any]],
) -> tuple[Tree | None, pd.DataFrame]:
    """Dates that carry a signal give the tips' ages, and the root's unless it is calibrated."""
    tip_ages, note = None, "" if calibrations else "relative to the root's age"
    if dates is not None and dating.tree and dating.edge is not None:
        edge, tip_ages, note = dating.edge, dates.max() - dates, "years before the latest tip"
        root_age = dates.max() - dating.estimate["root_date"] + 1e-6
        calibrations = calibrations or [{"taxa": free.tree.taxa, "age": root_age}]
    tree = rooted_on(free.tree, edge, root_to_tip_fits(free.tree, tip_ages)[0][edge])
    table = pd.DataFrame({"node": node_names(tree), "below": clade_labels(tree)})
    try:
        low, high = age_limits(tree, calibrations, tip_ages)
    except UserError as error:  # only the tree shows the conflict, and the other results stand
        return None, table.assign(age=np.nan, note=str(error))
    if calibrations and not (low == high)[len(tree.taxa) :].any() and tip_ages is None:
        note = "no age is fixed, so older or younger trees within the bounds may be as smooth"
    ages = smoothed_ages(tree, low, high, shortest=0.1 / free.part.site_count)
    return tree.with_lengths(ages[tree.parents[:-1]] - ages[:-1]), table.assign(age=ages, note=note)
