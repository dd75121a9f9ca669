"""Compile the kernels on a toy problem, once, so that parallel jobs do not each compile them."""

from phylowf.alignment.alignment import Alignment

_TOY = Alignment.from_records(
    zip("abcde", ["AACCGTTA", "AACCGTCA", "AGCTGTCA", "TGCTATCA", "TGCTATTG"], strict=True)
)


def warm_likelihood() -> None:
    from phylowf.likelihood.data import Data
    from phylowf.likelihood.fit import fit_tree
    from phylowf.likelihood.models import GTR
    from phylowf.likelihood.search import search_from
    from phylowf.tree.enumeration import all_topologies

    data = Data.of(_TOY)
    search_from(fit_tree(GTR, data, next(all_topologies(_TOY.taxa))), data)


def warm_starting_trees() -> None:
    from phylowf.likelihood.explore import starting_tree

    for number in range(2):
        starting_tree(_TOY, number, seed=1)


def warm_probability() -> None:
    from phylowf.parsimony.characters import Characters
    from phylowf.parsimony.probability import ProbabilityParsimony
    from phylowf.tree.enumeration import all_topologies

    parsimony, (first, second, *_) = (
        ProbabilityParsimony(Characters.of(_TOY)),
        all_topologies(_TOY.taxa),
    )
    parsimony.jc_if_shorter(second, parsimony.jc(first), 100.0)


WARMERS = {
    "likelihood": warm_likelihood,
    "starting_trees": warm_starting_trees,
    "probability": warm_probability,
}
