"""Alignments whose sites each favour a few states, and in which some lineages drift the same way.

The profiles are drawn at random, so they are none of those that phylowf fits.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import expm

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, PROTEIN, Alphabet
from phylowf.arrays import Floats
from phylowf.errors import UserError
from phylowf.likelihood.engine.simulate import simulate_states
from phylowf.likelihood.models.gamma import gamma_rates
from phylowf.likelihood.models.published import published_exchangeabilities
from phylowf.likelihood.replicates import as_alignment
from phylowf.seeds import generator
from phylowf.studies.sequences import hky, random_tree
from phylowf.tree.newick import parse_tree
from phylowf.tree.tree import Tree

_PROFILES, _GAMMA_SHAPE, _KAPPA = 30, 0.8, 4.0
# For each alphabet: the Dirichlet parameter of a profile's states, and the states that a genome
# gains and loses as it grows rich in A and T.
_CONCENTRATION = {DNA.name: 0.5, PROTEIN.name: 0.1}
_GAINED_AND_LOST = {DNA.name: ("AT", "CG"), PROTEIN.name: ("FYMINK", "GARP")}

# Each symbiont is sister to a free-living relative, and so they are far apart.
EXAMPLE_TREE = parse_tree(
    "(Outgroup:0.3,(((Symbiont_A:1.0,Relative_A:0.1):0.04,Alpha_1:0.1):0.03,"
    "(Alpha_2:0.1,Alpha_3:0.1):0.1):0.02,((Symbiont_B:1.0,Relative_B:0.1):0.04,"
    "(Beta_1:0.1,Beta_2:0.1):0.1):0.02);"
)

# Two pairs, a1 with a2 and b1 with b2, lie on either side of a short middle.
_HALF = "(((a1:.1,a2:.1):.2,(a3:.1,a4:.1):.2):.02,((a5:.1,a6:.1):.1,(a7:.1,a8:.1):.1):.02):.01"
_TWO_CLADES = parse_tree(f"({_HALF},{_HALF.replace('a', 'b')});").beside(15)


class Scenario(NamedTuple):
    """Attributes: drift: For each edge; see `evolve_drifting`."""

    tree: Tree
    drift: Floats


def evolve_drifting(
    scenario: Scenario, sites: int, alphabet: Alphabet, random: np.random.Generator
) -> Alignment:
    """Simulate under HKY or LG, with gamma rates and random profiles.

    An edge with drift d multiplies by e^d the weights of the states that AT-rich genomes gain, and
    divides those of the states that they lose.
    """
    tree, drift = scenario
    if tree.lengths is None or len(drift) != tree.root or alphabet.name not in _CONCENTRATION:
        raise UserError("Simulate DNA or protein, with a length and a drift for every edge.")
    gained, lost = _GAINED_AND_LOST[alphabet.name]
    axis = np.array([(state in gained) - (state in lost) for state in alphabet.states])
    concentrations = np.full(alphabet.size, _CONCENTRATION[alphabet.name])
    profiles = 0.98 * random.dirichlet(concentrations, _PROFILES) + 0.02 / alphabet.size
    weights = profiles * np.exp(np.outer(drift, axis))[:, None]
    frequencies = weights / weights.sum(axis=2, keepdims=True)
    generators = np.array([[_rates(own) for own in edge] for edge in frequencies])
    rates = gamma_rates(np.array(_GAMMA_SHAPE))
    matrices = expm(np.einsum("e,r,epij->eprij", tree.lengths, rates, generators))
    roots = np.repeat(profiles, len(rates), axis=0) / (_PROFILES * len(rates))
    by_class = matrices.reshape(tree.root, -1, alphabet.size, alphabet.size)
    return as_alignment(tree, simulate_states(tree, roots, by_class, sites, random), alphabet)


def _rates(frequencies: Floats) -> Floats:
    if len(frequencies) == DNA.size:
        return hky(frequencies, _KAPPA)
    rates = published_exchangeabilities("LG") * frequencies
    return (rates - np.diag(rates.sum(axis=1))) / (frequencies @ rates.sum(axis=1))


def random_scenario(taxa: int, random: np.random.Generator, drift: float) -> Scenario:
    """A random tree in which two tips, four or five edges apart, are long and have this drift.

    Inner edges are half as long as the other tips.
    """
    tree = random_tree(taxa, random, 0.06)
    assert tree.lengths is not None
    steps = tree.with_lengths(np.ones(tree.root)).path_lengths()
    pair = random.choice(np.argwhere((steps == 4) | (steps == 5)))
    lengths, by_edge = tree.lengths.copy(), np.zeros(tree.root)
    lengths[taxa:] /= 2
    lengths[pair], by_edge[pair] = random.uniform(0.8, 1.4, 2), drift
    return Scenario(tree.with_lengths(lengths), by_edge)


def symbiont_scenario(drift: float) -> Scenario:
    """The example's tree, which has no edge too short to be found, with this drift in both."""
    by_edge = np.zeros(EXAMPLE_TREE.root)
    by_edge[[EXAMPLE_TREE.taxa.index(name) for name in ("Symbiont_A", "Symbiont_B")]] = drift
    return Scenario(EXAMPLE_TREE, by_edge)


def two_clades_scenario(drift: float) -> Scenario:
    """Sixteen taxa with no long edge. Two distant pairs, and their stems, have this drift."""
    pairs = _TWO_CLADES.clade_of(["a1", "a2", "b1", "b2"])
    is_drifting = [clade & pairs == clade for clade in _TWO_CLADES.clades[:-1]]
    return Scenario(_TWO_CLADES, drift * np.array(is_drifting))


def example() -> Alignment:
    """The shipped proteins, `resources/symbionts.fasta`."""
    return evolve_drifting(symbiont_scenario(2.0), 1000, PROTEIN, generator(1, "symbionts"))


if __name__ == "__main__":
    for name, sequence in example().records():
        print(f">{name}\n{sequence}")
