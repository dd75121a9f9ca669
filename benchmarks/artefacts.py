"""Real data whose artefacts are known, with default settings, beside IQ-TREE's usual model."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpus import OLDER_SETS
from benchmarks.measure import Row, alignment, data, run_workflow, study_row
from benchmarks.programs import iqtree_labels, iqtree_model, iqtree_search
from benchmarks.workflows import CASES as WHOLE_RUNS
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.read import read_alignment, write_fasta
from phylowf.files.text import read_json
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import starting_tree
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.models import Model
from phylowf.likelihood.optimise.maximise import QUICK
from phylowf.likelihood.search import search_from
from phylowf.likelihood.stage import infer
from phylowf.seeds import generator
from phylowf.tables import read_table
from phylowf.tree.constraints import named_split
from phylowf.tree.groups import group_names
from phylowf.tree.newick import parse_trees, read_result_tree, read_trees
from phylowf.tree.tree import Taxa, Tree

# Groups that nobody doubts, by how their members' names begin.
CLEAR = {
    "the two bees": ("Apis", "Melipona"),
    **{genus: (genus,) for genus in ("Monodelphis", "Thylamys", "Blochmannia", "Edwardsiella")},
}
MOST_SITES, SAMPLED_SITES = 10_000, 1000
WITH_SUPPORT = ("laurasiatherian", "frog_irisarri2012", "mito20")
STAGES = ["symmetry", "likelihood"]


def analysed(name: str) -> Alignment:
    """The dataset's own sample of sites if it has one; otherwise ours, if it is long."""
    if data(name, "sample.fasta").exists():
        return read_alignment(data(name, "sample.fasta"))
    whole = alignment(name)
    if whole.site_count <= MOST_SITES:
        return whole
    sites = generator(1, "sample", name).choice(whole.site_count, SAMPLED_SITES, replace=False)
    return whole.at(np.sort(sites))


def groups(name: str, taxa: Taxa) -> Iterator[tuple[str, str, list[str]]]:
    for row in read_table(data(name, "groups.tsv")).itertuples():
        yield row.group, row.verdict, row.taxa.split(",")
    for group, beginnings in CLEAR.items():
        if len(members := [taxon for taxon in taxa if taxon.startswith(beginnings)]) > 1:
            yield group, "clear", members


def group_rows(name: str, results: Path, **others: Tree) -> Iterator[Row]:
    """Which of a run's trees, and of some others, have each known group."""
    verdict = read_json(results / "comparison/all/verdict.json")
    usual = read_result_tree(results / "likelihood/all/best_reversible.nwk")
    trees = others | {"usual": usual}
    for role in ("recommended", "supported"):
        trees[role] = parse_trees(verdict[f"{role}_tree"], usual.taxa)[0]

    def split(names: list[str]) -> int:
        return named_split(names, usual.taxa)

    clades = read_table(results / "comparison/all/clades.tsv")
    statuses = {split(group_names(row.taxa)): row.status for row in clades.itertuples()}
    for group, kind, members in groups(name, usual.taxa):
        yield (
            {"case": f"{name}: {group}", "kind": kind}
            | {f"in_{who}": split(members) in tree.splits for who, tree in trees.items()}
            | {"status": statuses.get(split(members), "absent")}
            | {"model": verdict["recommended_model"], "adequate": verdict["adequate"]}
        )


def known_groups(name: str) -> Callable[[Path], Iterator[Row]]:
    def case(folder: Path) -> Iterator[Row]:
        write_fasta(folder / "alignment.fasta", sites := analysed(name))
        settings = {"alignment": "alignment.fasta", "outgroup": OLDER_SETS[name], "stages": STAGES}
        shutil.rmtree(folder / "results", ignore_errors=True)
        cost, results = run_workflow(settings, folder), folder / "results/data"
        usual = read_json(results / "comparison/all/verdict.json")["usual_model"]
        peer = iqtree_search(folder, sites, "-m", iqtree_model(usual))
        costs = {"cpu_s": cost.cpu_s, "megabytes": cost.megabytes, "iqtree_s": peer.cost.cpu_s}
        for row in group_rows(name, results, iqtree=read_trees(peer.tree_file, sites.taxa)[0]):
            yield row | {"sites": sites.site_count} | costs

    case.__name__ = name
    return case


def on_all_sites(case_name: str, name: str) -> Callable[[Path], Iterator[Row]]:
    """With `--keep`, it finds the results of the whole run that has this name, and uses them."""

    def case(folder: Path) -> Iterator[Row]:
        run_workflow(WHOLE_RUNS[case_name](folder), folder)
        return group_rows(name, folder / "results/data")

    case.__name__ = case_name
    return case


def ufboot_support(folder: Path, sites: Alignment, usual: Model) -> dict[int, float]:
    """In per cent, for the splits of IQ-TREE's tree."""
    found = iqtree_search(folder, sites, "-m", iqtree_model(usual.name, "FO"), "-B", 1000)
    return iqtree_labels(found.tree_file)


def support_row(case: str, gaps: Sequence[Sequence[float]], target: str = "") -> Iterator[Row]:
    """`gaps` are ours, and then those of UFBoot."""
    near, above = np.mean(np.abs(gaps) <= 10, axis=1), np.mean(gaps, axis=1)
    yield study_row(f"{case}: share within 10 points", len(gaps[0]), near[0], target, near[1])
    yield study_row(f"{case}: mean points above", len(gaps[0]), above[0], "", above[1])


def ufboot(folder: Path) -> Iterator[Row]:
    """Our support beside UFBoot's under the usual model, and UFBoot's own from another seed."""
    for name in WITH_SUPPORT:
        sites = alignment(name)
        prepared = Data.of(sites)
        usual = candidates(sites, prepared)[0]
        ours = infer(sites, prepared, [usual]).supports["reversible"]
        theirs = ufboot_support(folder, sites, usual)
        again = iqtree_search(
            folder, sites, "-m", iqtree_model(usual.name, "FO"), "-B", 1000, "--seed", 2, "-wbt"
        )
        drawn = read_trees(again.folder / "out.ufboot", sites.taxa)
        shares = {split: np.mean([split in tree.splits for tree in drawn]) for split in theirs}
        gaps = [[100 * own.get(s, 0.0) - theirs[s] for s in theirs] for own in (ours, shares)]
        yield from support_row(f"{name}, against UFBoot", gaps, "at least 0.9")


def full_bootstrap(name: str) -> Callable[[Path], Iterator[Row]]:
    """Felsenstein's bootstrap, with a search for each of 100 replicates."""

    def case(folder: Path) -> Iterator[Row]:
        sites, trees = alignment(name), []
        whole, count = Data.of(sites), sites.site_count
        usual = candidates(sites, whole)[0]
        for number in range(100):
            drawn = sites.at(generator(1, "full", number).integers(count, size=count))
            prepared = Data.of(drawn)
            start = fit_tree(usual, prepared, starting_tree(drawn, 0, seed=1), QUICK)
            trees.append(search_from(start, prepared)[0].tree)
        ours = infer(sites, whole, [usual]).supports["reversible"]
        theirs = ufboot_support(folder, sites, usual)
        full = {split: 100 * np.mean([split in tree.splits for tree in trees]) for split in theirs}
        gaps = [
            [100 * ours.get(s, 0.0) - full[s] for s in full],
            [theirs[s] - full[s] for s in full],
        ]
        yield from support_row(f"{name}, against a full bootstrap", gaps)

    case.__name__ = f"bootstrap_{name}"
    return case


def frogs_rivals(folder: Path) -> Iterator[Row]:
    name, statuses = "frog_irisarri2012", []
    for more in ({}, {"trees": str(data(name, "rivals.nwk"))}):
        run_workflow({"alignment": str(data(name)), "stages": STAGES} | more, folder)
        clades = read_table(folder / "results/data/comparison/all/clades.tsv")
        statuses.append({*zip(clades["taxa"], clades["status"], strict=True)})
    case, changed = "Frogs: statuses that their rival trees change", statuses[0] - statuses[1]
    yield study_row(case, len(statuses[0]), len(changed), "0")


TABLES = {
    "artefacts.tsv": [*map(known_groups, OLDER_SETS)],
    "artefacts_whole.tsv": [
        on_all_sites("symbiont_proteins", "symbiont_protein_husnik2011"),
        on_all_sites("microsporidia_clades", "microsporidia_brinkmann2005"),
        on_all_sites("nematode_clades", "nematode_lartillot2007"),
    ],
    "support.tsv": [ufboot, *map(full_bootstrap, WITH_SUPPORT), frogs_rivals],
}
