"""Compile the kernels on a toy problem, once, so that parallel jobs do not each compile them."""

from dataclasses import replace

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import PROTEIN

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


def warm_dna_mixtures() -> None:
    _warm_mixtures(_TOY, "GTR+G+P+D")
    _warm_mixtures(_TOY, "recoded:GTR+G+D")


def warm_protein_mixtures() -> None:
    _warm_mixtures(replace(_TOY, alphabet=PROTEIN), "LG+G+P+D")
    _warm_mixtures(_TOY, "GTR+G+P+D")  # recoded protein has four states


def _warm_mixtures(toy: Alignment, model: str) -> None:
    import numpy as np

    from phylowf.likelihood.data import Data
    from phylowf.likelihood.fit import fit_from, fitters
    from phylowf.likelihood.models import model_named
    from phylowf.likelihood.models.surface import Surface
    from phylowf.likelihood.optimise.maximise import QUICK
    from phylowf.likelihood.search import search_from
    from phylowf.tree.enumeration import all_topologies

    data, mixture = Data.of(toy), model_named(model, "C10")
    tree, (fitter,) = data.rooted(next(all_topologies(toy.taxa))), fitters(mixture, data)
    Surface(fitter, tree).near(fitter.start(tree), np.float64, 0.0)[1](fitter.start(tree))
    search_from(fit_from(mixture, data, tree, [fitter.start(tree)], QUICK), data)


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
    "dna_mixtures": warm_dna_mixtures,
    "protein_mixtures": warm_protein_mixtures,
    "starting_trees": warm_starting_trees,
    "probability": warm_probability,
}
