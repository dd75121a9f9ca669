"""The ledger: one row for each published value, with a status that is computed and not asserted."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

PUBLISHED = Path(__file__).with_name("published.tsv")

Value = float | str
Values = dict[str, Value]  # by item


class Cause(NamedTuple):
    """A reason why a paper's values differ from ours, put to the test both ways.

    It explains an item only if the computation gives the published value with the cause, and ours
    without it. A wrong result of ours can therefore never be explained away.

    Attributes:
        with_it: The predicted values. None for a likelihood that we need only equal or beat.
    """

    explanation: str
    with_it: Mapping[str, Value | None]
    without_it: Mapping[str, Value]


class Findings(NamedTuple):
    """Attributes: evidence: What is known about an item that no cause explains."""

    ours: Values
    causes: Sequence[Cause] = ()
    evidence: Mapping[str, str] = {}


def read_published() -> pd.DataFrame:
    """As printed. A blank `tolerance` stands for half a unit of the last digit."""
    return pd.read_csv(PUBLISHED, sep="\t", dtype=str, keep_default_na=False)


def ledger(published: pd.DataFrame, findings: Mapping[str, Findings]) -> pd.DataFrame:
    rows = [
        (source, item, printed, *_judged(findings[source], item, printed, tolerance))
        for source, item, printed, tolerance in published.itertuples(index=False)
    ]
    columns = [
        "source",
        "item",
        "published",
        "ours",
        "status",
        "explanation",
        "predicted",
        "tolerance",
    ]
    table = pd.DataFrame(rows, columns=columns)
    for column in ("ours", "predicted"):
        table[column] = [
            v if isinstance(v, str) or pd.isna(v) else f"{v:.12g}" for v in table[column]
        ]
    return table


def yes_or_no(holds: object) -> str:
    return "yes" if holds else "no"


def _judged(
    findings: Findings, item: str, printed: str, stated: str
) -> tuple[Value, str, str, Value | None, float]:
    ours = findings.ours.get(item, np.nan)
    published: Value = printed
    tolerance = 0.0
    if printed not in ("yes", "no"):
        published = float(printed)
        tolerance = float(stated or 0.5 * 10.0 ** int(Decimal(printed).as_tuple().exponent))
    if _agree(ours, published, tolerance):
        return ours, "matches", "", None, tolerance
    evidence = findings.evidence.get(item, "")
    for cause in findings.causes:
        if item not in cause.with_it:
            continue
        predicted = cause.with_it[item]
        if not _agree(ours, cause.without_it[item], tolerance):
            evidence = evidence or "Computing our value again gives another."
        elif (
            float(ours) > float(published)
            if predicted is None
            else _agree(predicted, published, tolerance)
        ):
            return ours, "explained", cause.explanation, predicted, tolerance
        elif predicted is not None:
            evidence = evidence or f"{cause.explanation} That alone would give {predicted:.6g}."
    return ours, "differs", evidence or "No cause is known.", None, tolerance


def _agree(first: Value, second: Value, tolerance: float) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return bool(
        abs(first - second) <= tolerance * (1 + 1e-9) or (np.isnan(first) and np.isnan(second))
    )
