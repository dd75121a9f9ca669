"""Fitting a general model, which has many local maxima."""

from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, finished, fit_nesting, fit_tree, with_starts
from phylowf.likelihood.models import Model, general_parameter_count
from phylowf.likelihood.models.nucleotide.layout import CLASS_COUNTS
from phylowf.tree.tree import Tree


def general_starts(model: Model, data: Data, tree: Tree, rank: int = 0) -> int:
    """Starts are shared out by their cost, and the lower a tree ranks the fewer it gets."""
    cost = len(data.weights) * CLASS_COUNTS[model.rates] * tree.root
    parameters = len(data.parts) * general_parameter_count(model, tree.root)
    most = policy.GENERAL_STARTS[data.site_count < policy.FEW_SITES_PER_PARAMETER * parameters]
    return min(int(policy.GENERAL_EFFORT / cost / (1 + rank / 5)), most)


def fit_general(
    model: Model,
    data: Data,
    tree: Tree,
    seed: int,
    starts: int | None = None,
    known: Fit | None = None,
) -> Fit:
    """The best of several starts, which never ends below the reversible model.

    Args:
        starts: By default, as many as a best tree gets. With none, a known fit is only finished.
    """
    starts = general_starts(model, data, data.rooted(tree)) if starts is None else starts
    fit, plain = known and finished(known, data), data.unstratified
    if known is None or not known.is_full:
        null = fit_tree(model.usual, plain, tree)
        if fit is None or fit.score < null.score or starts:
            fit = fit_nesting(model, plain, null).best_with(fit or fit_tree(model, data, tree))
    assert fit is not None
    return with_starts(fit, data, starts, seed)
