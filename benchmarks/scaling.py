"""How costs grow with the data and the cores: `python -m benchmarks.scaling [CASE ...]`."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from benchmarks.measure import FOLDER, Row, data, main, run, timed
from benchmarks.workflows import run_case
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import PROTEIN
from phylowf.alignment.read import read_alignment
from phylowf.files.text import write_text
from phylowf.likelihood.data import Data
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.pruning import prune
from phylowf.likelihood.engine.sweeps import Sweeps
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.likelihood.explore import starting_tree
from phylowf.likelihood.fit import Fit, fit_nesting, fit_tree, fitter_for
from phylowf.likelihood.models import BH_G, GTR_G, model_named
from phylowf.likelihood.models.gamma import GAMMA_RATES
from phylowf.likelihood.models.nucleotide.fitting import problem_of
from phylowf.likelihood.models.nucleotide.maximise import maximise
from phylowf.likelihood.models.nucleotide.starts import plain_start
from phylowf.likelihood.models.surface import Surface
from phylowf.likelihood.optimise.maximise import EVALUATE, QUICK
from phylowf.likelihood.part import Part
from phylowf.likelihood.search import search_from
from phylowf.seeds import generator
from phylowf.studies.convergence import evolve_drifting, random_scenario
from phylowf.studies.sequences import evolve, random_tree
from phylowf.threads import use_threads
from phylowf.tree.tree import Tree
from phylowf.workflow.schema import PIPELINE
from phylowf.workflow.warm import warm_protein_mixtures


def row(case: str, value: float, target: str = "") -> Row:
    return {"case": case, "value": float(value), "target": target}


def _random_part(taxa: int, patterns: int) -> tuple[Tree, Part]:
    random = generator(1, "scaling", taxa, patterns)
    tree = random_tree(taxa, random)
    symbols = random.choice(np.frombuffer(b"ACGT", np.uint8), (taxa, patterns))
    return tree, Data.of(Alignment(tree.taxa, symbols)).parts[0]


def evaluation_of(taxa: int, patterns: int) -> Callable[[], object]:
    """BH+G's likelihood and gradient, in the engine that fits large data."""
    tree, part = _random_part(taxa, patterns)
    start = plain_start(BH_G, part, tree)
    return partial(Surface(fitter_for(BH_G, part), tree).near(start, np.float32, 0.0)[1], start)


def pruning_rate(taxa: int, patterns: int) -> float:
    """The operations a second of the compiled loop's kernel."""
    tree, part = _random_part(taxa, patterns)
    problem, start = problem_of(BH_G, part.sites, tree.parents), plain_start(BH_G, part, tree)
    pruning = maximise(problem, start, start, start, EVALUATE).pruning
    # A leaf takes a 4 x 4 product each way; an inner node three, and four products of vectors.
    operations = len(part.patterns.weights) * GAMMA_RATES * (60 * taxa + 104 * (taxa - 1))
    return operations / timed(lambda: prune(pruning, part.sites), 30)[0]


def kernel(_: Path) -> Iterator[Row]:
    shapes = (50, 2000), (500, 2000), (50, 20_000)
    base, by_taxa, by_patterns = (timed(evaluation_of(*shape), 30)[0] for shape in shapes)
    yield row("An evaluation at 50 taxa and 2,000 patterns, in ms", 1000 * base)
    yield row("Its growth at ten times the taxa", by_taxa / base, "at most 12")
    yield row("Its growth at ten times the patterns", by_patterns / base, "at most 12")
    rate, square = pruning_rate(*shapes[0]), np.ones((1500, 1500))
    peak = 2 * 1500**3 / timed(lambda: square @ square, 10)[0]
    yield row("The pruning kernel's GFLOP/s", rate / 1e9)
    yield row("Its share of a large matrix product's", rate / peak)


def protein_kernel(_: Path) -> Iterator[Row]:
    """Single precision on both sides. Only the products of a matrix and a band are counted."""
    taxa, random = 50, generator(1, "scaling", "protein")
    scenario = random_scenario(taxa, random, 0.0)
    prepared = Data.of(evolve_drifting(scenario, 3000, PROTEIN, random))
    fit = fit_tree(model_named("LG+G"), prepared, scenario.tree, QUICK)
    (part,), whole = prepared.parts, Traversals.of_tree(fit.tree)
    matrices = fit.by_part(prepared)[0][0].matrices(fit.estimates[0].parameters, np.float32).array
    posterior = Posterior.of(whole, matrices, part.leaves, part.starts, part.patterns.weights, 0.0)
    sweeps = Sweeps(
        posterior.entries(part.leaves, np.float32), whole, matrices[:0], whole, matrices
    )
    weights = 1 / sweeps.likelihoods()
    # An inner node takes a product each way and an outer one; a leaf takes only the outer one.
    operations = len(posterior.classes) * 2 * 20**2 * (3 * (taxa - 2) + taxa)
    rate, square = (
        operations / timed(lambda: sweeps.gradient(weights), 10)[0],
        np.ones((1500, 1500), np.float32),
    )
    peak = 2 * 1500**3 / timed(lambda: square @ square, 10)[0]
    yield row("The 20-state engine's GFLOP/s", rate / 1e9)
    yield row("Its share of a large product's, in single precision", rate / peak, "at least 0.5")


def fit_fixed_tree(taxa: int, sites: int) -> None:
    """Under the usual model and +D. The simulation is not counted in the seconds that it prints."""
    random = generator(1, "fixed tree", taxa)
    tree = random_tree(taxa, random)
    pieces = [evolve(tree, sites // 10, random, kappa=4, shape=0.5).symbols for _ in range(10)]
    alignment = Alignment(tree.taxa, np.hstack(pieces))

    def fit() -> Fit:
        prepared = Data.of(alignment)
        return fit_nesting(GTR_G.richer(drift=True), prepared, fit_tree(GTR_G, prepared, tree))

    seconds, found = timed(fit)
    assert found.converged
    print(seconds)


def fixed_tree(folder: Path) -> Iterator[Row]:
    def cost(taxa: int, sites: int) -> np.ndarray:
        code = f"from benchmarks.scaling import fit_fixed_tree; fit_fixed_tree({taxa}, {sites})"
        found = run([sys.executable, "-c", code], folder, PYTHONPATH=str(FOLDER.parent))
        return np.array([float(found.output.split()[-1]), found.megabytes])

    cost(10, 100_000)  # compiles
    large = cost(100, 1_000_000)
    yield row(
        "100 taxa by a million sites, GTR+G and +D on a fixed tree: CPU seconds",
        large[0],
        "at most 1,800",
    )
    yield row("The same: MB", large[1], "at most 6,000")
    middle = cost(100, 100_000)
    for what, growth in (
        ("sites", large / middle),
        ("taxa", cost(1000, 10_000) / cost(100, 10_000)),
    ):
        yield row(f"Growth in that time at ten times the {what}", growth[0], "at most 12")
        yield row(f"Growth in that memory at ten times the {what}", growth[1], "at most 12")


def threads(_: Path) -> Iterator[Row]:
    sites = read_alignment(data("symbiont_protein_husnik2011", "sample.fasta"))
    prepared, model = Data.of(sites), model_named("LG+G+P+D")
    warm_protein_mixtures()
    start, seconds, ends = fit_tree(model, prepared, starting_tree(sites, 0, 1), QUICK), [], []
    for count in (1, 2):
        use_threads(count)
        began = time.perf_counter()
        ends.append(search_from(start.without_history(), prepared)[0].to_json())
        seconds.append(time.perf_counter() - began)
    assert ends[0] == ends[1]
    case = "Speed-up of one search on 2 threads: the symbionts' protein sample, +P+D"
    yield row(case, seconds[0] / seconds[1], "at least 1.7")


def scheduling(folder: Path) -> Iterator[Row]:
    """Of Snakemake's own process, without its jobs."""
    small = {"alignment": str(PIPELINE / "resources/weng_example1.fasta")}
    write_text(
        folder / "ten.yaml", yaml.safe_dump({"datasets": {f"d{n}": dict(small) for n in range(10)}})
    )
    code = "import atexit, time; atexit.register(lambda: print(time.process_time()));"
    code += "from snakemake.cli import main; main()"
    options = "-s", PIPELINE / "Snakefile", "--cores", 2, "--configfile", "ten.yaml"
    found = run([sys.executable, "-c", code, *options], folder)
    yield row("Snakemake's own CPU seconds for ten small datasets", float(found.output.split()[-1]))
    yield row("Those of their jobs", found.cpu_s - float(found.output.split()[-1]))


def compilation(folder: Path) -> Iterator[Row]:
    cache = str(folder / "cache")
    first, second = (run_case("7_taxa_2000_sites", folder, 2, PHYLOWF_CACHE=cache) for _ in "12")
    yield row("Seconds that compiling adds on 2 cores", first.wall_s - second.wall_s, "under 60")
    yield row("The same in CPU seconds", first.cpu_s - second.cpu_s)
    compiled = {path: path.stat().st_mtime for path in Path(cache).rglob("*.nbc")}
    run_case("7_taxa_2000_sites", folder, 2, PHYLOWF_CACHE=cache)
    again = sum(compiled.get(path) != path.stat().st_mtime for path in Path(cache).rglob("*.nbc"))
    yield row("Kernels compiled in a later run", again, "0")


def cores(folder: Path) -> Iterator[Row]:
    one, two = (run_case("laurasiatherian_models", folder, count).wall_s for count in (1, 2))
    yield row("Speed-up of the likelihood and bootstrap on 2 cores", one / two, "at least 1.6")
    work = f"{sys.executable} -c 'sum(n * n for n in range(200_000_000))'"
    one, two = (run(["sh", "-c", f"{work} {joint} {work}; wait"], folder).wall_s for joint in ";&")
    yield row("Speed-up of two plain processes", one / two)


def loci(folder: Path) -> Iterator[Row]:
    few, many = (run_case(case, folder / case, 2).cpu_s for case in ("200_loci", "2000_loci"))
    yield row("Growth in CPU from 200 loci to 2,000", many / few, "at most 12")


if __name__ == "__main__":
    main(
        {
            "scaling.tsv": (
                kernel,
                protein_kernel,
                fixed_tree,
                threads,
                scheduling,
                compilation,
                cores,
                loci,
            )
        }
    )
