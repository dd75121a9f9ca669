"""Problems whose whole tree is known: simulations, and real draws with a planted fault."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import expm

from benchmarks.corpus import DNA_MATRICES, PROTEIN_MATRICES, Problem, problem_named
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.likelihood.engine.simulate import simulate_states
from phylowf.likelihood.models.gamma import gamma_rates
from phylowf.likelihood.models.published import published_exchangeabilities, published_frequencies
from phylowf.likelihood.replicates import as_alignment
from phylowf.seeds import generator
from phylowf.studies.convergence import Scenario, evolve_drifting
from phylowf.studies.sequences import clock_tree, hky
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.tree import Tree

# Only `plain` and `plain_protein` follow the usual model, and only `drift` has a challenger's form.
DESIGNS = ("plain", "plain_protein", "drift", "heterotachy", "two_axes", "gene_trees")
FAULTS = ("foreign", "reversed", "shifted", "copied")
_SITES = (1000, 3000, 1000, 10_000, 3000, 30_000, 1000, 3000, 10_000, 100_000)
_OUTGROUP = "outgroup"


def simulation_names(tier: str) -> Iterator[str]:
    for number in range({"quick": 2, "medium": 20, "full": 40}[tier]):
        has_protein = number % 10 in (0, 1, 2, 6)
        yield from (f"{d}.{number}" for d in DESIGNS if has_protein or d != "plain_protein")


def simulation(name: str) -> Problem:
    """Ten taxa and an outgroup on a birth tree with unequal rates. In all but the plain designs,
    two tips on either side of some short branches are long, and share what the design names."""
    design, number = name.split(".")
    random, sites = generator(1, "simulation", name), _SITES[int(number) % len(_SITES)]
    tree = _birth_tree(random)
    steps = tree.with_lengths(np.ones(tree.root)).path_lengths()
    steps[0] = steps[:, 0] = 0  # the outgroup's
    pair = random.choice(np.argwhere((steps == 3) | (steps == 4)))
    is_paired, lengths = np.isin(tree.edges, pair), tree.lengths.copy()
    if not design.startswith("plain"):
        between = [(clade >> pair[0] ^ clade >> pair[1]) & 1 for clade in tree.clades[:-1]]
        lengths[np.array(between, bool)] = random.uniform(0.005, 0.03)
        lengths[pair] = random.uniform(0.4, 0.9, 2)
    tree = tree.with_lengths(lengths)
    if design == "drift":
        alignment = evolve_drifting(Scenario(tree, 1.5 * is_paired), sites, DNA, random)
    elif design == "heterotachy":  # in three classes of sites, where phylowf fits two
        factors = np.exp(random.normal(0, 0.4, (3, tree.root)))
        factors[:, pair] = [[2.0], [0.8], [0.2]]
        alignment = _shuffled([_evolved(tree, own, sites // 3, random) for own in factors], random)
    elif design == "two_axes":  # the pair gains C over T, while two other taxa gain A and T
        logs = np.outer(is_paired, [0, 0.7, 0, -0.7])
        logs[random.choice(np.setdiff1d(range(len(tree.taxa)), pair), 2)] = [1.5, -1.5, -1.5, 1.5]
        alignment = _evolved(tree, 1.0, sites, random, logs)
    elif design == "gene_trees":
        genes = [_evolved(_gene_tree(tree, random), 1.0, sites // 20, random) for _ in range(20)]
        alignment = replace(genes[0], symbols=np.hstack([gene.symbols for gene in genes]))
    else:
        alignment = _evolved(tree, 1.0, sites, random, is_protein=design == "plain_protein")
    accepted = [tree.names(split) for split in tree.splits]
    return Problem(name, design, alignment, [_OUTGROUP], accepted, {})


def _birth_tree(random: np.random.Generator) -> Tree:
    ingroup = clock_tree(10, random, height=0.25)
    shrunk = np.where(np.array(ingroup.edges) < 10, 1.0, 0.3) * ingroup.lengths
    lengths = shrunk * np.exp(random.normal(0, 0.7, ingroup.root))
    sides = {clade << 1: length for clade, length in zip(ingroup.clades, lengths, strict=False)}
    return Tree.from_splits((_OUTGROUP, *ingroup.taxa), sides | {1: 0.4})


def _gene_tree(tree: Tree, random: np.random.Generator) -> Tree:
    """A branch of length t gives way to either other resolution with the chance exp(-t/0.02)/3."""
    lengths = {tree.split(edge): tree.lengths[edge] for edge in tree.edges}
    for split in sorted(tree.splits):
        if random.random() < 2 / 3 * np.exp(-lengths[split] / 0.02):
            current = Tree.from_splits(tree.taxa, lengths)
            others = [own for _, own in nni_neighbours(current) if split not in own.splits]
            (gained,) = others[random.integers(2)].splits - current.splits
            lengths[gained] = lengths.pop(split)
    return Tree.from_splits(tree.taxa, lengths)


def _evolved(
    tree: Tree,
    factors: np.ndarray | float,
    sites: int,
    random: np.random.Generator,
    log_frequencies: np.ndarray | None = None,
    is_protein: bool = False,
) -> Alignment:
    """Under HKY or LG, with gamma rates."""
    start = published_frequencies("LG") if is_protein else np.array([0.3, 0.2, 0.22, 0.28])
    weights = start * np.exp(
        np.zeros((tree.root, 1)) if log_frequencies is None else log_frequencies
    )
    frequencies = weights / weights.sum(axis=1, keepdims=True)
    if is_protein:
        flows = published_exchangeabilities("LG") * start
        generators = [(flows - np.diag(flows.sum(axis=1))) / (start @ flows).sum()] * tree.root
    else:
        generators = [hky(own, 4.0) for own in frequencies]
    rates = gamma_rates(np.array(0.6))
    matrices = expm(np.einsum("e,c,eij->ecij", tree.lengths * factors, rates, np.array(generators)))
    states = simulate_states(tree, np.tile(start / 4, (4, 1)), matrices, sites, random)
    return as_alignment(tree, states, PROTEIN if is_protein else DNA)


def _shuffled(pieces: list[Alignment], random: np.random.Generator) -> Alignment:
    symbols = np.hstack([piece.symbols for piece in pieces])
    return replace(pieces[0], symbols=symbols[:, random.permutation(symbols.shape[1])])


def planted_names(tier: str) -> Iterator[str]:
    """Such as `ratites.1.reversed`: a draw of the corpus, and the kind of fault."""
    draws = [f"{matrix}.{number}" for number in (1, 4) for matrix in DNA_MATRICES]
    draws += [f"{matrix}.1" for matrix in PROTEIN_MATRICES[1::2]]
    for turn in range({"quick": 0, "medium": 2, "full": 4}[tier]):
        yield from (
            f"{draw}.{FAULTS[(n + 2 * turn + turn // 2) % 4]}" for n, draw in enumerate(draws)
        )


def planted(name: str) -> tuple[Problem, list[str], range]:
    """A draw with 50 to 300 bad sites in two taxa that are no clade; those taxa, and the sites."""
    draw, _, fault = name.rpartition(".")
    problem, random = problem_named(draw), generator(1, "planted", name)
    taxa, symbols = problem.alignment.taxa, problem.alignment.symbols.copy()
    is_known = problem.alignment.masks() != problem.alignment.alphabet.any_state
    while True:
        pair = np.sort(random.choice(len(taxa), 2, replace=False))
        length = int(random.integers(50, min(300, len(symbols[0]) // 4) + 1))
        sites = range(first := int(random.integers(len(symbols[0]) - length)), first + length)
        names = [taxa[taxon] for taxon in pair]
        if (
            problem.truth(problem.split(names)) is False
            and is_known[np.ix_(pair, sites)].mean() > 0.8
        ):
            break
    own = symbols[np.ix_(pair, sites)]
    states = np.frombuffer(problem.alignment.alphabet.states.encode(), np.uint8)
    symbols[np.ix_(pair, sites)] = {
        "foreign": random.choice(states, length),
        "reversed": own[:, ::-1],
        "shifted": np.roll(own, 7, axis=1),
        "copied": own[0],
    }[fault]
    alignment = replace(problem.alignment, symbols=symbols)
    return replace(problem, name=name, alignment=alignment), names, sites
