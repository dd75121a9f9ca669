import pandas as pd
import pytest

from phylowf.replication.ledger import Cause, Findings, ledger


@pytest.mark.parametrize(
    ("ours", "with_it", "without_it", "status"),
    [
        (0.2504, 0.9, 0.9, "matches"),
        (0.3, 0.25, 0.3, "explained"),
        (0.3, 0.251, 0.3, "differs"),
        (0.31, 0.25, 0.3, "differs"),
        (0.3, None, 0.3, "explained"),
        (0.2, None, 0.2, "differs"),
    ],
)
def test_a_cause_must_give_both_values(ours, with_it, without_it, status):
    published = pd.DataFrame([("A", "x", "0.250", "")])
    findings = Findings({"x": ours}, [Cause("A slip.", {"x": with_it}, {"x": without_it})])
    assert ledger(published, {"A": findings})["status"].tolist() == [status]
