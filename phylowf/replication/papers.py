"""All the papers' findings, from a run of `config/papers.yaml`."""

from pathlib import Path

import pandas as pd

from phylowf.replication import hein, jayaswal, kim, weng
from phylowf.replication.ledger import ledger, read_published


def replication_table(results: Path, seed: int) -> pd.DataFrame:
    published = read_published()
    printed = {
        source: dict(zip(rows["item"], rows["published"], strict=True))
        for source, rows in published.groupby("source")
    }
    findings = {
        "Jayaswal": jayaswal.findings(results, printed["Jayaswal"], seed),
        "Weng": weng.findings(results, printed["Weng"]),
        "Hein": hein.findings(results, seed),
        "Kim": kim.findings(results),
    }
    return ledger(published, findings)
