"""The outside programs, as the benchmarks and the tests call them. Each works in a given folder."""

import hashlib
import re
from pathlib import Path
from typing import Any, NamedTuple

import dendropy

from benchmarks.measure import Cost, run
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.layout import Loci
from phylowf.alignment.partitions import nexus_partitions
from phylowf.alignment.read import write_fasta
from phylowf.arrays import Floats
from phylowf.files.text import read_json, write_json, write_text
from phylowf.tree.constraints import as_split
from phylowf.tree.newick import newick, read_result_tree
from phylowf.tree.tree import Tree

_BASEML_STARTS = 5


class Baseml(NamedTuple):
    """Attributes: rate: Per site and year, where the tips are dated."""

    log_likelihood: float
    rate: float | None
    cost: Cost


class Search(NamedTuple):
    """One of IQ-TREE's, with the folder of its files."""

    folder: Path
    cost: Cost

    @property
    def tree_file(self) -> Path:
        return self.folder / "out.treefile"

    @property
    def log_likelihood(self) -> float:
        return iqtree_log_likelihood(self.folder)


def iqtree(folder: Path, alignment: Alignment, *options: object) -> Cost:
    """Its files are called `out.*`."""
    write_fasta(folder / "in.fasta", alignment)
    common = ["-s", "in.fasta", "-T", 1, "--seed", 1, "--prefix", "out", "--redo", "--keep-ident"]
    return run(["iqtree2", *common, *options], folder)


def iqtree_search(
    folder: Path, alignment: Alignment, *options: object, loci: Loci | None = None
) -> Search:
    """A search can take an hour, so the cases share them, and `--keep` keeps them.

    Args:
        loci: If given, each gets a search of its own.
    """
    partitions = nexus_partitions(loci) if loci else ""
    given = repr((list(alignment.records()), options, partitions)).encode()
    own = folder.parent / "iqtree" / hashlib.sha256(given).hexdigest()[:12]
    if not (own / "cost.json").exists():
        own.mkdir(parents=True, exist_ok=True)
        write_text(own / "loci.nex", partitions)
        by_locus = ("-S", "loci.nex", "-wpl") if loci else ()
        write_json(own / "cost.json", iqtree(own, alignment, *options, *by_locus))
    return Search(own, Cost(*read_json(own / "cost.json")))


def iqtree_model(usual: str, frequencies: str = "F") -> str:
    """IQ-TREE's name for one of our usual models. `F` counts the frequencies; `FO` fits them."""
    return usual.replace("+G", f"+{frequencies}+G4")


def iqtree_labels(path: Path) -> dict[int, float]:
    """The number that one of its tree files has on each split."""
    tree = read_result_tree(path)
    nodes = dendropy.Tree.get(
        path=path, schema="newick", preserve_underscores=True
    ).internal_nodes()
    sides = {
        tree.clade_of([leaf.taxon.label for leaf in node.leaf_nodes()]): node.label
        for node in nodes
    }
    return {
        as_split(side, tree.everything): float(label)
        for side, label in sides.items()
        if side != tree.everything and label
    }


def iqtree_log_likelihood(folder: Path) -> float:
    return _number(r"Log-likelihood of the tree: (\S+)", (folder / "out.iqtree").read_text())


def rscript(folder: Path, alignment: Alignment, code: str) -> list[float]:
    """The numbers that R code prints, with phangorn and ape loaded and the alignment as `dna`."""
    write_fasta(folder / "in.fasta", alignment)
    opening = 'suppressMessages(library(phangorn)); dna <- read.dna("in.fasta", format = "fasta")'
    (folder / "in.R").write_text(f"{opening}\noptions(digits = 15); set.seed(1)\n{code}\n")
    return [float(word) for word in run(["Rscript", "in.R"], folder).output.split()]


def baseml(
    folder: Path,
    alignment: Alignment,
    trees: list[Tree],
    gamma: bool = False,
    clock: bool = False,
    dates: Floats | None = None,
    program: Path | str = "baseml",
) -> Baseml:
    """GTR with estimated frequencies. The likelihood is that of the first tree.

    The lengths of trees that have them are held fixed. `dates` need the baseml of `build-baseml`.
    """
    # It reads a tip's date from the end of its name.
    names = tuple(
        f"t{n}" + ("" if dates is None else f"_{dates[n]:g}") for n in range(len(alignment.taxa))
    )
    rows = (f"{name}  {text}\n" for name, (_, text) in zip(names, alignment.records(), strict=True))
    (folder / "in.nuc").write_text(f"{len(names)} {alignment.site_count}\n{''.join(rows)}")
    written = (newick(Tree(names, tree.clades, tree.lengths)) + "\n" for tree in trees)
    (folder / "in.trees").write_text(f"{len(names)} {len(trees)}\n{''.join(written)}")
    settings = {"seqfile": "in.nuc", "treefile": "in.trees", "outfile": "out.txt", "noisy": 0}
    settings |= {"model": 7, "nhomo": 1, "clock": int(clock), "cleandata": 0, "getSE": 0}
    settings |= {"fix_alpha": int(not gamma), "alpha": 0.5 * gamma, "ncatG": 4}
    settings |= {"fix_blength": 0 if trees[0].lengths is None else 2}
    settings |= {} if dates is None else {"TipDate": "1 100"}
    (folder / "baseml.ctl").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
    cost = run([program], folder)
    output = (folder / "out.txt").read_text()
    rate = None if dates is None else _number(r"per time unit\s+(\S+)", output) / 100
    return Baseml(_number(r"lnL\(.*\):\s*(\S+)", output), rate, cost)


def baseml_maximum(folder: Path, alignment: Alignment, tree: Tree, **options: Any) -> Baseml:
    """baseml starts from random values and takes no seed. As many as one of its runs in 25 ends at
    a lower maximum, so this is the best of several."""
    trees = [tree.with_lengths(None)]
    runs = (baseml(folder, alignment, trees, **options) for _ in range(_BASEML_STARTS))
    return max(runs, key=lambda own: own.log_likelihood)


def _number(pattern: str, text: str) -> float:
    found = re.search(pattern, text)
    assert found, f"{pattern} is not in:\n{text[-2000:]}"
    return float(found[1])
