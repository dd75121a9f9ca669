"""The tables of `real.py`, from its rows of judged splits. Intervals are over sources."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from phylowf.seeds import generator
from phylowf.verdict.status import ROBUST_FROM, Status

Measure = Callable[[pd.DataFrame], float]
Row = dict[str, object]

_ACCUSED = "status in ('suspect', 'artefact')"
_LONG = 3000  # sites


def tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    corpus = rows.query("kind == 'corpus'")
    found = {
        "real_statuses": _statuses(corpus),
        "real_trees": _trees(rows),
        "real_confidence": _confidence(rows),
        "real_bins": _bins(corpus),
        "real_faults": _faults(rows),
    }
    return {name: pd.DataFrame(own) for name, own in found.items()}


def with_interval(rows: pd.DataFrame, measure: Measure) -> Row:
    """The middle 90% of a bootstrap over sources."""
    groups, random = [own for _, own in rows.groupby("source")], generator(1, "sources")
    drawn = (random.integers(len(groups), size=len(groups)) for _ in range(200))
    with np.errstate(all="ignore"):
        values = np.array([measure(pd.concat([groups[n] for n in own])) for own in drawn])
        value = round(float(measure(rows)), 3)
    values = values[np.isfinite(values)]
    shown = "{:.3g} to {:.3g}".format(*np.quantile(values, [0.05, 0.95])) if len(values) else ""
    return {"value": value, "interval": shown if len(groups) > 2 else ""}


def misordered(scores: pd.Series, truth: pd.Series) -> float:
    """The share of the pairs of a true and a false clade that are in the wrong order."""
    true, false = truth.sum(), (~truth).sum()
    ranks = scores.rank().to_numpy()[truth.to_numpy()].sum()
    return 1 - (ranks - true * (true + 1) / 2) / np.float64(true * false)


def _false(rows: pd.DataFrame, tree: str) -> np.int64:
    return (rows[tree] & ~rows["truth"]).sum()


def _statuses(rows: pd.DataFrame) -> Iterator[Row]:
    cases = {
        "In the usual tree": "in_usual",
        "In the recommended tree": "in_recommended",
        "Usual support of 95": "in_usual and support >= 0.95",
        **{f"`{s}`": f"status == '{s}'" for s in Status if s is not Status.REJECTED},
    }
    for case, query in cases.items():
        own = rows.assign(is_meant=rows.eval(query))
        share = with_interval(
            own, lambda r: 100 * (r["truth"] & r["is_meant"]).sum() / r["is_meant"].sum()
        )
        true, false = (int((own["is_meant"] & (own["truth"] == t)).sum()) for t in (True, False))
        yield {"case": case, "true": true, "false": false} | share


def _trees(rows: pd.DataFrame) -> Iterator[Row]:
    """False clades: of the usual tree, of the recommended model's best, and of the recommended."""
    corpus = "kind == 'corpus'"
    cases = {"Corpus": corpus}
    for alphabet, word in (("dna", "DNA"), ("protein", "Protein")):
        cases[f"{word}, under {_LONG:,} sites"] = (
            f"{corpus} and alphabet == '{alphabet}' and sites < {_LONG}"
        )
        cases[f"{word}, longer"] = f"{corpus} and alphabet == '{alphabet}' and sites >= {_LONG}"
    cases |= {"Corpus, where IQ-TREE was run": "has_peer", "Older sets": "kind == 'older'"}
    cases["Simulated under the usual model"] = "source in ('plain', 'plain_protein')"
    for source in ("drift", "heterotachy", "two_axes", "gene_trees"):
        cases[f"Simulated: {source.replace('_', ' ')}"] = f"source == '{source}'"
    for case, query in cases.items():
        if len(own := rows.query(query)):
            counts = {tree: _false(own, f"in_{tree}") for tree in ("usual", "best", "recommended")}
            peer = (own["ufboot"].notna() & ~own["truth"]).sum() if query == "has_peer" else np.nan
            ratio = with_interval(
                own, lambda r: _false(r, "in_recommended") / _false(r, "in_usual")
            )
            yield {
                "case": case,
                "problems": own["problem"].nunique(),
                **counts,
                "peer": peer,
            } | ratio


def _confidence(rows: pd.DataFrame) -> Iterator[Row]:
    usual = rows.query("in_usual and kind != 'planted'").dropna(subset="confidence")
    corpus, shared = usual.query("kind == 'corpus'"), usual.dropna(subset="ufboot")

    def ratio(other: str) -> Measure:
        return lambda r: misordered(r["confidence"], r["truth"]) / misordered(r[other], r["truth"])

    def accused(own: pd.DataFrame) -> float:
        return 100 * own.eval(_ACCUSED).mean()

    def alarms(own: pd.DataFrame) -> float:
        return 100 * own.eval(f"truth and {_ACCUSED}").groupby(own["problem"]).any().mean()

    cases: list[tuple[str, pd.DataFrame, Measure]] = [
        (
            "Pairs misordered by the usual support (%)",
            corpus,
            lambda r: 100 * misordered(r["support"], r["truth"]),
        ),
        ("Pairs misordered by the confidence, over that", corpus, ratio("support")),
        ("The same, over UFBoot's, on the clades of both trees", shared, ratio("ufboot")),
        (
            "The same, over the usual support's, in simulations",
            usual.query("kind == 'simulated'"),
            ratio("support"),
        ),
        ("False clades of the usual tree that are accused (%)", corpus.query("not truth"), accused),
        (
            "The same with usual support of 95, in all data (%)",
            usual.query("not truth and support >= 0.95"),
            accused,
        ),
        (
            "Those that are robust (%)",
            usual.query("not truth and support >= 0.95"),
            lambda r: 100 * (r["status"] == "robust").mean(),
        ),
        (
            "Simulations under the usual model with a true clade accused (%)",
            usual.query("source in ('plain', 'plain_protein')"),
            alarms,
        ),
    ]
    for case, own, measure in cases:
        if len(own):
            yield {"case": case, "clades": len(own)} | with_interval(own, measure)


def _bins(rows: pd.DataFrame) -> Iterator[Row]:
    rows = rows.dropna(subset="confidence")
    for low, own in rows.groupby(np.minimum(rows["confidence"] // 0.2, 4).astype(int) * 20):
        row = {"case": f"{low} to {low + 20}", "clades": len(own)}
        row["confidence"] = round(100 * own["confidence"].mean(), 1)
        yield row | with_interval(own, lambda r: 100 * r["truth"].mean())


def _faults(rows: pd.DataFrame) -> Iterator[Row]:
    def count(case: str, own: pd.DataFrame, query: str) -> Row:
        return {"case": case, "clades": len(own), "count": int(own.eval(query).sum())}

    if "is_planted" in rows:
        planted = rows.query("kind == 'planted'")
        made = planted.query("is_planted == True and in_usual")
        yield count(
            "False clades beside a planted fault that are robust",
            planted.query("not truth"),
            "status == 'robust'",
        )
        yield count("Clades that a fault makes, and that are robust", made, "status == 'robust'")
        yield count("Clades that a fault makes, with the fault located", made, "is_located == True")
        yield count(
            "The same, of those with usual support of 95",
            made.query("support >= 0.95"),
            "is_located == True",
        )
    firm = rows.query(
        f"kind == 'corpus' and truth and in_usual and plain_confidence >= {ROBUST_FROM}"
    )
    yield count(
        "True clades of unaltered draws that lose `robust` to a locus or stretch",
        firm,
        "doubt == 'influence'",
    )
