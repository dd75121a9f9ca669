"""The chance that a clade is true: a logistic regression on its support.

`make bench-real` fits the coefficients to real and simulated clades, and with `--record` writes
them to `confidence.tsv`.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from phylowf.likelihood.inference.votes import Votes
from phylowf.tables import read_table

COEFFICIENTS = Path(__file__).with_name("confidence.tsv")
_LEAST_SHARE = 0.001  # the replicates cannot tell smaller ones apart


def probit(share: float) -> float:
    return float(ndtri(np.clip(share, _LEAST_SHARE, 1 - _LEAST_SHARE)))


def predictors(votes: Votes, split: int) -> dict[str, float]:
    """More of each can only raise the confidence."""
    mean = votes.pooled(split)
    least = min(own.get(split, 0.0) for model, own in votes.wary.items() if not model.is_recoded)
    recoded = mean if votes.recoded is None else votes.recoded.get(split, 0.0)
    return {"mean": probit(mean), "least": probit(least), "recoded": probit(recoded)}


class Rule(NamedTuple):
    """Attributes: coefficients: Of the `intercept` and of each predictor."""

    coefficients: Mapping[str, float]

    def confidence(self, given: Mapping[str, float]) -> float:
        terms = (self.coefficients[name] * value for name, value in given.items())
        return float(expit(self.coefficients["intercept"] + sum(terms)))


@cache
def fitted_rule() -> Rule:
    table = read_table(COEFFICIENTS)
    return Rule(dict(zip(table["term"], table["coefficient"], strict=True)))
