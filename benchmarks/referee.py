"""The treatments and the gene trees, on real data."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.artefacts import STAGES
from benchmarks.corpus import OLDER_SETS
from benchmarks.measure import Row, alignment, data, run, run_workflow, study_row
from benchmarks.programs import iqtree_labels, iqtree_search
from phylowf.alignment.read import read_file
from phylowf.files.text import read_text
from phylowf.tables import read_table
from phylowf.treatments.strip import sites_left
from phylowf.tree.constraints import named_split
from phylowf.tree.groups import group_names
from phylowf.tree.newick import read_result_tree


def stripping(_: Path) -> Iterator[Row]:
    sites = alignment("mito20")
    removed = sites.site_count - len(sites_left(sites))
    yield study_row("mito20: sites stripped until it passes", 1, removed, "")


def opossum_positions(folder: Path) -> Iterator[Row]:
    name = "opossum_gruber2007"
    settings = {"alignment": str(data(name)), "outgroup": OLDER_SETS[name], "codon_start": 1}
    false = {*read_table(data(name, "groups.tsv"))["taxa"][0].split(",")}
    settings |= {"clades": {"gc_rich": sorted(false)}}
    run_workflow(settings | {"stages": STAGES, "analyse": ["all", "all.ry3"]}, folder)
    table = read_table(folder / "results/data/comparison/sensitivity.tsv")
    table = table[[{*group_names(taxa)} == false for taxa in table["taxa"]]]
    for own in table.itertuples():
        case = f"Opossums' false clade: support in {own.subset}, {own.model} ({own.status})"
        yield study_row(case, 1, own.support, "")
    leads = read_table(folder / "results/data/comparison/all/leads.tsv")
    for own in leads[leads["taxa"].isin(table["taxa"])].itertuples():
        yield study_row(f"Opossums' false clade: usual lead at {own.subset}", 1, own.lead_usual, "")


def fishes_loci(folder: Path) -> Iterator[Row]:
    """The cost is that of asking for the gene trees once the likelihood stage is done."""
    path = data("uce_faircloth2013", "alignment.nex")
    run_workflow({"alignment": str(path), "stages": STAGES}, folder)
    for kept in folder.glob("results/data/work/all/locus_trees.*"):
        kept.unlink()
    cost = run_workflow({"alignment": str(path), "stages": [*STAGES, "gene_trees"]}, folder)
    results, (whole, layout, *_) = folder / "results/data", read_file(path)
    peer = iqtree_search(folder, whole, "-m", "GTR+G", loci=layout.loci)
    count, case = len(layout.loci), "The fishes' gene trees"
    yield study_row(
        f"{case}: CPU seconds", count, cost.cpu_s, "no more than IQ-TREE", peer.cost.cpu_s
    )

    ours = read_table(results / "gene_trees/loci.tsv")["log_likelihood"]
    theirs = np.array(read_text(peer.folder / "out.partlh").split()[3:], float)
    yield study_row(
        f"{case}: within 1 unit of IQ-TREE or above", count, np.mean(ours > theirs - 1), "0.9"
    )
    agrees = _agrees_with_gcf(results, folder)
    yield study_row(f"{case}: concordance equal to --gcf", len(agrees), np.mean(agrees), "1")


def _agrees_with_gcf(results: Path, folder: Path) -> list[bool]:
    """For each split of the usual tree."""
    tree, genes = results / "likelihood/all/best_reversible.nwk", results / "gene_trees/usual.trees"
    run(["iqtree2", "-t", tree, "--gcf", genes, "--prefix", "gcf", "--redo"], folder)
    counts = pd.read_csv(folder / "gcf.cf.stat", sep="\t", comment="#", index_col="ID")
    ours, best = read_table(results / "gene_trees/concordance.tsv"), read_result_tree(tree)
    splits = [named_split(group_names(group), best.taxa) for group in ours["taxa"]]
    ours = ours.set_index(pd.Index(splits))[["concordant_usual", "decisive_usual"]]
    return [
        ours.loc[split].tolist() == counts.loc[int(number), ["gCF_N", "gN"]].tolist()
        for split, number in iqtree_labels(folder / "gcf.cf.branch").items()
    ]


TABLES = {"referee.tsv": [stripping, opossum_positions, fishes_loci]}
