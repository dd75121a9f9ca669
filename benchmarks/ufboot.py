"""The peer on the corpus: IQ-TREE with ModelFinder and UFBoot, on the same partitions."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.corpus import Problem, problem_named
from benchmarks.programs import iqtree, iqtree_labels
from phylowf.alignment.alphabet import DNA
from phylowf.alignment.partitions import nexus_partitions
from phylowf.files.text import read_json, write_json, write_text
from phylowf.likelihood.models import COMMON_MATRICES
from phylowf.tree.constraints import reordered_split


def kept_ufboot(problem: Problem, folder: Path) -> dict[int, float] | None:
    """The support of each split of its tree, in percent."""
    path = folder / f"{problem.name}.ufboot.json"
    if not path.exists():
        return None
    orders = problem.alignment.taxa, problem.data.taxa
    return {reordered_split(split, *orders): x for split, x in read_json(path)["support"]}


def run_ufboot(names: Iterable[str], folder: Path) -> None:
    """For protein, ModelFinder gets phylowf's seven matrices, as all of its own take too long."""
    for name in names:
        if (path := folder / f"{name}.ufboot.json").exists():
            continue
        problem, options = problem_named(name), ["-m", "MFP", "-B", 1000]
        if problem.alignment.alphabet is not DNA:
            options += ["--mset", ",".join(COMMON_MATRICES)]
        strata = {
            f"p{number}_{own}": part.columns[part.site_strata == own]
            for number, part in enumerate(problem.data.parts)
            for own in range(len(part.strata))
        }
        with tempfile.TemporaryDirectory() as scratch:
            if len(strata) > 1:
                write_text(Path(scratch, "parts.nex"), nexus_partitions(strata))
                options += ["-p", "parts.nex"]
            cost = iqtree(Path(scratch), problem.alignment, *options)
            support = iqtree_labels(Path(scratch, "out.treefile"))
        write_json(path, {"support": [*support.items()], "cpu_s": cost.cpu_s}, indent=None)
        print(f"{name}: IQ-TREE took {cost.cpu_s:.1f} s", flush=True)
