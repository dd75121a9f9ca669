"""The kinds of task. Each takes the runner, for the data and the seed, and earlier results.

Only the fit that later tasks will start from keeps its optimiser's history, which is large.
"""

from collections.abc import Sequence

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.explore import Exploration, Ranked, enumerate_trees, search, search_again
from phylowf.likelihood.fit import (
    Fit,
    continued,
    fit_like,
    fit_nesting,
    fit_tree,
    with_shared_values,
    with_starts,
)
from phylowf.likelihood.general import fit_general
from phylowf.likelihood.inference.adequacy import simulated_statistics
from phylowf.likelihood.inference.scores import worth_keeping
from phylowf.likelihood.inference.stretches import Stretch, outlying_stretches
from phylowf.likelihood.models import Model
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.likelihood.optimise.maximise import FULL, QUICK
from phylowf.likelihood.search import (
    START,
    LikelihoodScorer,
    Memory,
    Rules,
    SearchState,
    hill_climb,
    search_carefully,
    search_from,
)
from phylowf.likelihood.tasks.run import Runner
from phylowf.tree.constraints import Constraint, forced
from phylowf.tree.tree import Tree


def topologies(runner: Runner, models: Sequence[Model], first: int, step: int) -> list[Ranked]:
    return enumerate_trees(runner.data, models, runner.seed, first, step)


def first_search(runner: Runner, models: Sequence[Model], number: int) -> Exploration:
    return search(runner.data, models, number, runner.seed, runner.step)


def further_search(runner: Runner, start: Fit, number: int, ends: Sequence[Tree]) -> Exploration:
    return search_again(runner.data, start, number, runner.seed, runner.step, ends)


def careful_search(runner: Runner, start: Fit) -> list[Fit]:
    """From the best end of other searches. Its own end is fitted fully, with +E's profiles too."""
    best = search_carefully(start, runner.data, runner.seed, runner.step)[0]
    if start.model.is_general:
        return [best]  # `general_fit` gives it further starts
    return [continued(best, runner.data, frees_slow=True)]


def first_fit(runner: Runner, model: Model, tree: Tree) -> list[Fit]:
    return [fit_tree(model, runner.data, tree)]


def nested_fit(runner: Runner, model: Model, usual: Fit) -> list[Fit]:
    """A richer model on the usual model's tree."""
    data = runner.data
    if model.profiles and model.has_drift:  # drift is quick to fit, and brings the start nearer
        usual = fit_nesting(model.richer(drift=True), data, usual, QUICK)
    fit = fit_nesting(model, data, usual, FULL)
    return [with_starts(fit, data, policy.HETEROTACHY_STARTS, runner.seed)]


def full_fits(runner: Runner, best: Fit, starts: Sequence[Fit | Tree]) -> list[Fit]:
    """From the best tree's maximum, so that they differ from it by their topologies alone."""
    data, fits = runner.data, []
    stopping = FULL if best.model.is_usual else FULL._replace(slack=policy.FULL_SLACK)
    for start in starts:
        fit = (
            fit_like(best, data, start, stopping)
            if isinstance(start, Tree)
            else with_shared_values(start, best, data, stopping)
        )
        if fit.score <= best.score:
            fit = fit.without_history()
        elif stopping.slack:
            fit = continued(fit, data)
        fits.append(fit)
    return fits


def from_each_other(runner: Runner, leaders: Sequence[Fit]) -> list[Fit]:
    """Start each from its neighbours' fits. Where their branch is empty, they share a maximum."""
    found = []
    for fit in leaders:
        near = (other for other in leaders if other.tree.splits_not_in(fit.tree) == 1)
        again = [fit_like(other, runner.data, fit.tree) for other in near]
        if (best := max([fit, *again], key=lambda own: own.score)) is not fit:
            found.append(fit.best_with(best).without_history())
    return found


def general_fit(
    runner: Runner, model: Model, tree: Tree, known: Fit | None, starts: int
) -> list[Fit]:
    return [fit_general(model, runner.data, tree, runner.seed, starts, known).without_history()]


def neighbours(runner: Runner, best: Fit) -> tuple[list[Fit], Memory]:
    """Local refits of every NNI and of the likeliest SPRs, and what each move gained."""
    scorer = LikelihoodScorer(runner.data, SearchState(best), Rules())
    scorer.screen(best, 2 * best.tree.root, policy.RIVAL_SLACK, for_every_split=True)
    return worth_keeping(scorer.neighbours, best, runner.data), scorer.memory


def local_fits(runner: Runner, base: Fit, trees: Sequence[Tree]) -> list[Fit]:
    """Of trees that another model has found, refitted where they differ from a fitted one."""
    near = Neighbourhood(base, runner.data)
    fits = near.refitted(dict.fromkeys(map(runner.data.rooted, trees)), policy.CROSS_SLACK)
    return [fit.without_history() for fit in fits]


def constrained_search(
    runner: Runner, best: Fit, memory: Memory, constraint: Constraint, known: Fit | None
) -> list[Fit]:
    """The trees met in searching under a constraint that the best tree breaks.

    Args:
        memory: Of the best tree's `neighbours`. Away from its own changes, a rival has the same.
        known: The best fit so far that the constraint allows.
    """
    data = runner.data
    starts = [known] if known else []
    trees = forced(best.tree, constraint) if constraint.required else ()
    if new := [tree for tree in trees if known is None or tree != known.tree]:
        starts += local_fits(runner, best, new)
    least_loss = max(best.score - max(fit.score for fit in starts), 0.0)
    lowest = best.score - policy.FORCED_REACH * least_loss - policy.CLEAR_LOSS
    starts = [with_shared_values(fit, best, data, START) for fit in starts if fit.score > lowest]
    state = SearchState(max(starts, key=lambda fit: fit.score), (), memory, best.tree)
    rules = Rules(False, constraint, -policy.LEAST_GAIN, keeps_neighbours=True)
    state, met = hill_climb(state, rules, runner.step)
    return [state.current.without_history(), *worth_keeping(met, best, data, beside=state.current)]


def stretches(runner: Runner, fit: Fit) -> list[Stretch]:
    return outlying_stretches(fit, runner.data)


def search_without(runner: Runner, best: Fit, masked: Sequence[Stretch]) -> Tree:
    """The best tree once some stretches are unknown."""
    data = runner.data.masked([(own.taxa, own.columns) for own in masked])
    return search_from(continued(best.bare(), data, QUICK), data)[0].tree


def rerooted_scores(runner: Runner, fits: Sequence[Fit], anchor: int) -> list[Floats]:
    """Each fit's pattern scores when it is fitted again with the root beside another taxon.

    Args:
        fits: Of the tree that is tested, and then of the best ones.
    """
    data, gap = runner.data.anchored_at(anchor), fits[1].score - fits[0].score
    stopping = QUICK._replace(tolerance=max(QUICK.tolerance, policy.FULL_SLACK * gap))
    refits = [
        fit_general(fit.model, data, fit.tree, runner.seed)
        if fit.model.is_general
        else fit_like(fit, data, fit.tree, stopping)
        for fit in fits
    ]
    return [fit.pattern_scores(data) for fit in refits]


def adequacy(runner: Runner, fit: Fit) -> Floats:
    return simulated_statistics(fit, runner.data, runner.seed)
