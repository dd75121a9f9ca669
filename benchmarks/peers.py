"""phylowf beside other programs, in CPU seconds on one core: `python -m benchmarks.peers [CASE]`.

Start-up and compilation are left out on both sides. Each case checks that the answers agree.
"""

import re
import resource
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from benchmarks.corpus import OLDER_SETS
from benchmarks.measure import Row, alignment, data, main, timed
from benchmarks.programs import (
    baseml,
    iqtree,
    iqtree_log_likelihood,
    iqtree_model,
    iqtree_search,
    rscript,
)
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.read import read_alignment
from phylowf.alignment.subsets import Subsets
from phylowf.distance.joining import neighbor_joining
from phylowf.distance.matrix import Matrix
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import fit_each
from phylowf.likelihood.fit import Fit, fit_tree
from phylowf.likelihood.inference.resampling import topology_tests
from phylowf.likelihood.model_test import bootstrap
from phylowf.likelihood.models import BH, GTR, PAIRS, Model
from phylowf.likelihood.models.nucleotide.fitting import evaluation
from phylowf.likelihood.models.nucleotide.starts import plain_start
from phylowf.likelihood.stage import infer
from phylowf.likelihood.tasks.plan import best_trees
from phylowf.parsimony.branch_and_bound import branch_and_bound
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.fitch import Bits
from phylowf.parsimony.fitch_search import fitch_search
from phylowf.parsimony.probability import ProbabilityParsimony
from phylowf.seeds import generator
from phylowf.studies.sequences import random_tree
from phylowf.symmetry.subsets import PairTests
from phylowf.tree.enumeration import all_topologies
from phylowf.tree.newick import parse_tree, topology, write_tree
from phylowf.tree.tree import Tree
from phylowf.workflow.warm import WARMERS, warm_likelihood

BEST = parse_tree("(((((Ptro,Ppan),Ggor),Hsap),Ppyg),Hlar,Msyl);")


def row(case: str, ours_s: float, peer_s: float, target: float, note: str) -> Row:
    times = {"ours_s": ours_s, "peer_s": peer_s, "ratio": peer_s / ours_s}
    return {"case": case, **times, "target": float(target), "note": note}


def peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def hominoids() -> tuple[Alignment, Data]:
    whole = alignment("hominoid_nd5")
    sites = whole.at(Subsets(whole.site_count, {}, 1).sites("pos12"))
    warm_likelihood()
    return sites, Data.of(sites, outgroup=["Msyl"])


def cogent3_fit(model: str, sequences: Any, tree: Tree) -> Any:
    from cogent3 import get_app

    options = {"optimise_motif_probs": True, "show_progress": False}
    return get_app("model", model, tree=topology(tree), **options)(sequences).lf


def for_cogent3(sites: Alignment) -> Any:
    from cogent3 import make_aligned_seqs

    return make_aligned_seqs(dict(sites.records()), moltype="dna")


def hominoid_trees(folder: Path) -> Iterator[Row]:
    (sites, prepared), trees = hominoids(), list(all_topologies(BEST.taxa))
    once, fits = timed(lambda: [fit_tree(BH, prepared, tree) for tree in trees], 3)
    both = timed(lambda: fit_each(prepared, PAIRS["equal"], trees), 3)[0]
    whole, fitted = timed(lambda: best_trees(prepared, PAIRS["equal"]), 3)
    ours, sequences = (once + whole - both) / len(fits), for_cogent3(sites)

    leaders = fitted.ranking(BH)[:3]
    cogent3_fit("BH", sequences, BEST)
    seconds, theirs = timed(lambda: [cogent3_fit("BH", sequences, f.tree).lnL for f in leaders])
    short = [fit.score - value for fit, value in zip(leaders, theirs, strict=True)]
    assert -0.01 < min(short) < 0.1
    note = f"cogent3 fits the best 3, and ends {min(short):.2f} to {max(short):.2f} lower"
    yield row("BH on 945 trees, per tree: cogent3's BH", ours, seconds / 3, 2000, note)

    found = baseml(folder, sites, [BEST, *trees[1:]])
    assert abs(found.log_likelihood - fitted.best(GTR).score) < 0.01
    note = f"both give GTR {found.log_likelihood:.3f}"
    yield row("BH on 945 trees, per tree: baseml's GTR", ours, found.cost.cpu_s / 945, 10, note)


def replicates(folder: Path) -> Iterator[Row]:
    sites, prepared = hominoids()
    null = fit_tree(GTR, prepared, BEST)
    seconds, drawn = timed(lambda: bootstrap(prepared, null, BH, range(500), 1), 3)
    ours, fitted = seconds / 500, cogent3_fit("GTR", for_cogent3(sites), BEST)
    assert abs(fitted.lnL - null.score) < 0.01

    def replicate(seed: int) -> float:
        simulated = fitted.simulate_alignment(seed=seed)
        return 2 * np.diff([cogent3_fit(m, simulated, BEST).lnL for m in ("GTR", "BH")])[0]

    seconds, theirs = timed(lambda: [replicate(seed) for seed in (1, 2, 3)])
    note = (
        f"mean statistic {np.mean([r.statistic for r in drawn]):.0f}; its 3 {np.mean(theirs):.0f}"
    )
    yield row("A bootstrap replicate: cogent3", ours, seconds / 3, 200, note)

    write_tree(folder / "tree.nwk", BEST)
    costs = [iqtree(folder, sites, "-te", "tree.nwk", "-m", "GTR+FO") for _ in range(5)]
    assert abs(iqtree_log_likelihood(folder) - null.score) < 0.01
    peer = min(float(re.findall(r"Total CPU time used: (\S+)", c.output)[0]) for c in costs)
    yield row("A bootstrap replicate: IQ-TREE's GTR fit", ours, peer, 2, "the same GTR likelihood")


def warmed(name: str) -> tuple[Alignment, Data, list[Model]]:
    sites = alignment(name)
    for warm in WARMERS.values():
        warm()
    prepared = Data.of(sites, outgroup=[(OLDER_SETS | {"laurasiatherian": "Platypus"})[name]])
    return sites, prepared, candidates(sites, prepared)


def usual_search(name: str) -> Callable[[Path], Iterator[Row]]:
    """Ours is the default too: four searches, and a careful one from the best."""

    def case(folder: Path) -> Iterator[Row]:
        sites, prepared, (usual, *_) = warmed(name)
        peer = iqtree_search(folder, sites, "-m", iqtree_model(usual.name, "FO"))
        seconds, found = timed(lambda: best_trees(prepared, [usual]).best(usual))
        note = f"{usual.name} ends {found.score - peer.log_likelihood:+.2f} from its"
        yield row(f"Usual search, {name}: IQ-TREE", seconds, peer.cost.cpu_s, 5, note)

    case.__name__ = f"search_{name}"
    return case


def mixture_search(folder: Path) -> Iterator[Row]:
    """Ours includes the usual search that it starts from. IQ-TREE's is cut short."""
    sites, prepared, (usual, *_) = warmed("mito20")
    richest = usual.richer("C20", drift=True)

    def search() -> Fit:
        return best_trees(prepared, [usual, richest]).best(richest)

    options = "-m", iqtree_model(usual.name, "C20+F"), "-mwopt", "-maxtime", 10
    peer, (seconds, found) = iqtree_search(folder, sites, *options), timed(search)
    done = int(re.findall(r"Total number of iterations: (\d+)", peer.cost.output)[0])
    assert done < 100  # which its default search never stops before
    note = f"IQ-TREE was stopped after {done} of at least 100 iterations"
    note += f", {found.log_likelihood - peer.log_likelihood:.0f} below ours"
    yield row("+P+D search, mito20: IQ-TREE's C20", seconds, peer.cost.cpu_s, 10, note)


def likelihood_stage(name: str) -> Callable[[Path], Iterator[Row]]:
    def case(folder: Path) -> Iterator[Row]:
        sites, prepared, models = warmed(name)
        peer = iqtree_search(folder, sites, "-m", iqtree_model(models[0].name, "FO"), "-B", 1000)
        seconds, found = timed(lambda: infer(sites, prepared, candidates(sites, prepared)))
        gain = found.fits["reversible"].score - peer.log_likelihood
        note = f"{models[0].name} ends {gain:+.2f} from its"
        yield row(
            f"Likelihood stage, {name}: IQ-TREE with UFBoot", seconds, peer.cost.cpu_s, 0.33, note
        )

    case.__name__ = f"stage_{name}"
    return case


def tree_tests(folder: Path) -> Iterator[Row]:
    (sites, prepared), trees = hominoids(), list(all_topologies(BEST.taxa))

    def fit_and_test() -> pd.DataFrame:
        by_pattern = [fit_tree(GTR, prepared, t).pattern_log_likelihoods(prepared) for t in trees]
        return topology_tests(np.array(by_pattern), prepared.weights, generator(1))

    seconds, table = timed(fit_and_test, 2)
    write_tree(folder / "tree.nwk", BEST)
    (folder / "trees.nwk").write_text("\n".join(map(topology, trees)))
    options = "-te", "tree.nwk", "-m", "GTR+FO", "-z", "trees.nwk", "-zb", 10_000, "-au"
    peer = iqtree(folder, sites, *options)
    lines = re.findall(r"^ *\d+ +-\d+\.\d+ .*[+-] *$", (folder / "out.iqtree").read_text(), re.M)
    theirs = np.array([[line.split()[7], line.split()[-2]] for line in lines], float)
    near = table["delta"].nsmallest(3).index
    apart = np.abs(table[["p_sh", "p_au"]].to_numpy() - theirs)[near].max()
    assert apart < 0.05
    note = f"{peak_memory()} against {peer.megabytes:.0f}; the best 3 trees' p within {apart:.2f}"
    yield row("GTR fits, SH and AU on 945 trees: IQ-TREE", seconds, peer.cpu_s, 5, note)


def symmetry(folder: Path) -> Iterator[Row]:
    path = data("flu_np_worobey2014")
    seconds, pairs = timed(lambda: PairTests.of(read_alignment(path)).pairs(), 5)
    peer = min(iqtree(folder, read_alignment(path), "--symtest-only") for _ in range(3))
    theirs = pd.read_csv(folder / "out.symtest.csv", comment="#").iloc[0]
    ours = np.count_nonzero(pairs["bowker_p"] < 0.05)
    assert ours == theirs["SymSig"]
    note = f"both find {ours:,} of {len(pairs):,} pairs below 0.05"
    yield row("Symmetry tests of the flu data: IQ-TREE", seconds, peer.cpu_s, 3, note)


def probability(_: Path) -> Iterator[Row]:
    from phylowf.parsimony.convex import ConvexSite

    characters = Characters.of(alignment("irbp"))
    tree, patterns = fitch_search(characters, 1).tree, characters.patterns
    seconds, scored = timed(lambda: ProbabilityParsimony(characters, "uniform").jc(tree), 5)
    site, allowed = ConvexSite(tree, 4), patterns.masks.T[..., None] >> np.arange(4) & 1
    peer, lengths = timed(lambda: [site.length(a / a.sum(1, keepdims=True)) for a in allowed], 2)
    assert abs(lengths @ patterns.weights - scored.length) < 1e-6 * scored.length
    yield row("JC length of an IRBP tree: cvxpy", seconds, peer, 20, f"both {scored.length:.3f}")


def fitch(folder: Path) -> Iterator[Row]:
    def phangorn(sites: Alignment, call: str) -> list[float]:
        code = f"x <- phyDat(dna); t <- system.time(found <- {call})"
        return rscript(folder, sites, f"{code}; cat(t[1] + t[2], min(fitch(found, x)))")

    sites = alignment("laurasiatherian")
    seconds, found = timed(lambda: fitch_search(Characters.of(sites), 1), 3)
    peer, length = phangorn(sites, "pratchet(x, trace = 0)")
    assert found.length == length == 9713
    yield row("Fitch search: phangorn's pratchet", seconds, peer, 10, "both 9713")

    sites = sites.without(re.findall(r">(\S+)", data("laurasiatherian").read_text())[13:])

    def prove() -> int:
        bits = Bits.of(characters := Characters.of(sites))
        return bits.length(branch_and_bound(bits, fitch_search(characters, 1).length, 100)[0])

    seconds, proven = timed(prove, 3)
    peer, length = phangorn(sites, "bab(x, trace = 0)")
    assert proven == length == 3359
    yield row("Branch and bound on 13 taxa: phangorn's bab", seconds, peer, 20, "both 3359")


def joining(_: Path) -> Iterator[Row]:
    random = generator(1, "joining")
    true = random_tree(5000, random)
    values = np.zeros((5000, 5000))
    below = [np.array([taxon]) for taxon in range(5000)]
    depth = np.zeros(5000)
    for node in true.inner_nodes:  # `path_lengths` would take more memory than NJ does
        for child in true.children[node]:
            depth[below[child]] += true.lengths[child]
        joined, *others = (below[child] for child in true.children[node])
        for other in others:
            noise = np.exp(0.02 * random.standard_normal((len(joined), len(other))))
            apart = (depth[joined, None] + depth[other]) * noise
            values[np.ix_(joined, other)], values[np.ix_(other, joined)] = apart, apart.T
            joined = np.concatenate([joined, other])
        below.append(joined)
    seconds, tree = timed(lambda: neighbor_joining(Matrix(true.taxa, values)), 2)
    note = f"the same tree; {peak_memory()}"

    from skbio import DistanceMatrix
    from skbio.tree import nj

    matrix = DistanceMatrix(values, true.taxa)
    peer, theirs = timed(lambda: nj(matrix))
    assert parse_tree(str(theirs)) == tree
    yield row("NJ on 5,000 taxa: scikit-bio", seconds, peer, 3, note)


def optimiser(_: Path) -> Iterator[Row]:
    _, prepared = hominoids()
    (part,), tree = prepared.parts, prepared.rooted(BEST)
    start = plain_start(GTR, part, tree)

    def loss(roots: np.ndarray) -> tuple[float, np.ndarray]:
        process = evaluation(GTR, part, tree, roots**2)
        return -process.log_likelihood, -2 * roots * process.derivatives

    seconds, fit = timed(lambda: fit_tree(GTR, prepared, tree), 20)
    peer, found = timed(lambda: minimize(loss, np.sqrt(start), jac=True, method="L-BFGS-B"), 20)
    assert abs(fit.score + found.fun) < 0.01
    yield row("A GTR fit: SciPy's L-BFGS-B on our kernel", seconds, peer, 1, "the same maximum")


CASES = (
    hominoid_trees, replicates, tree_tests, symmetry, probability, fitch, joining,
    optimiser, usual_search("laurasiatherian"), usual_search("mito27"), mixture_search,
    likelihood_stage("laurasiatherian"), likelihood_stage("mito20"),
)  # fmt: skip

if __name__ == "__main__":
    main({"results.tsv": CASES})
