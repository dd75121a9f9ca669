"""Which model to recommend: the simplest whose AIC is within a standard error of the lowest."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, fit_from, fit_nesting, fit_tree
from phylowf.likelihood.inference.scores import deviation
from phylowf.likelihood.models import Model
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

_ROUGH = Stopping(policy.MATRIX_TOLERANCE, policy.QUICK_STEPS)


def best_matrix(data: Data, tree: Tree, model: Model, matrices: Sequence[str]) -> Fit:
    """A rough fit with the best of some amino-acid matrices. They have equally many parameters."""
    models = [replace(model, exchangeabilities=matrix) for matrix in dict.fromkeys(matrices)]
    fits = [first := fit_tree(models[0], data, tree, _ROUGH)]
    starts = [estimate.parameters for estimate in first.estimates]
    fits += [fit_from(other, data, first.tree, starts, _ROUGH, first) for other in models[1:]]
    return max(fits, key=lambda fit: fit.score)


def needs_own_profiles(published: Fit, sample: Data, share: float) -> bool:
    """Whether estimated profiles would have the lower AIC on the whole alignment.

    Chance gains half a unit for each parameter at any length. The rest grows with the sites.
    """
    own = fit_nesting(replace(published.model, profile_use="estimated"), sample, published, _ROUGH)
    added = own.parameter_count(sample) - published.parameter_count(sample)
    return own.log_likelihood - published.log_likelihood - added / 2 > share * added / 2


def aic(fit: Fit, data: Data) -> float:
    return 2 * fit.parameter_count(data) - 2 * fit.log_likelihood


def recommended_among(fits: Sequence[Fit], data: Data) -> Fit:
    """Of fits to one tree, the usual model's first.

    Recoded data are other data. The general model, with its many parameters and maxima, is taken
    only where it is the one richer model. A fit with a flaw of its own is passed over.
    """
    usual, *others = (fit for fit in fits if not fit.model.is_recoded)
    others = [fit for fit in others if not fit.model.is_general] or others
    sound = [fit for fit in others if {*fit.flaws(data)} <= {*usual.flaws(data)}]
    best = min([usual, *sound], key=lambda fit: aic(fit, data))

    def is_as_good(fit: Fit) -> bool:
        by_pattern = best.pattern_log_likelihoods(data) - fit.pattern_log_likelihoods(data)
        error = 2 * float(deviation(by_pattern, data.weights))
        return aic(fit, data) - aic(best, data) <= policy.CHOICE_DEVIATIONS * error

    return min(filter(is_as_good, [usual, *sound]), key=lambda fit: fit.parameter_count(data))


def model_table(fits: Sequence[Fit], data: Data) -> pd.DataFrame:
    best, rows = recommended_among(fits, data), []
    for fit in fits:
        parameters, is_recoded = fit.parameter_count(data), fit.model.is_recoded
        notes = ["it sees recoded data, so AIC and BIC cannot compare it"] * is_recoded
        bic = parameters * math.log(data.site_count) - 2 * fit.log_likelihood
        rows.append(
            {
                "model": fit.model.name,
                "log_likelihood": fit.log_likelihood,
                "parameters": parameters,
                "aic": math.nan if is_recoded else aic(fit, data),
                "bic": math.nan if is_recoded else bic,
                "chosen": fit is best,
                "penalty": fit.penalty,
                "converged": fit.converged,
                "tree": topology(fit.tree),
                "note": "; ".join([*notes, *fit.flaws(data)]),
            }
        )
    return pd.DataFrame(rows)
