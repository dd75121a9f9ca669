"""The bounds of the Felsenstein zone, and the methods that are tried in it."""

from typing import Any

import numpy as np

METHODS = ("fitch", "probability_parsimony", "nj", "GTR", "BH")


def parsimony_margin(long: Any, short: Any) -> Any:
    """P(a site supports the true quartet) less P(it joins the long tips). Negative in the zone."""
    a, b = (_changing(np.asarray(p)) for p in (long, short))
    # Root the quartet between A and B, and sum over the two inner states.
    joint = np.einsum("...ua,...ub,...uv,...vc,...vd->...abcd", a, b, b, a, b) / 4
    return 12 * (joint[..., 0, 0, 1, 1] - joint[..., 0, 1, 0, 1])


def _changing(probability: np.ndarray) -> np.ndarray:
    p = probability[..., None, None]
    return p / 3 + (1 - 4 * p / 3) * np.eye(4)
