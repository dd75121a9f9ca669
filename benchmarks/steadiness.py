"""How many statuses change with what should not matter, on the corpus's first draws of DNA."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import pandas as pd

from benchmarks.corpus import DNA_MATRICES, Problem, problem_named, problem_names
from benchmarks.measure import FOLDER
from benchmarks.runs import judge_of, run_of
from phylowf.alignment.alignment import Alignment
from phylowf.seeds import generator
from phylowf.tables import write_table
from phylowf.verdict.status import Status

DRAWS = 30
Statuses = dict[frozenset[frozenset[str]], Status]


def statuses(problem: Problem, seed: int = 1) -> Statuses:
    """By the two sides of each split, under the taxa's own names."""
    judge = judge_of(problem, run_of(problem, seed).evidence, seed)
    tree = judge.tree

    def names(side: int) -> frozenset[str]:
        return frozenset(name.split("|")[-1] for name in tree.names(side))

    return {
        frozenset([names(clade.split), names(clade.split ^ tree.everything)]): clade.status
        for clade in judge.clades()
    }


def changed_runs(problem: Problem) -> Iterator[tuple[str, Statuses]]:
    random, own = generator(1, "steadiness", problem.name), problem.alignment
    numbers = random.permutation(len(own.taxa))
    new = {name: f"{number:03}|{name}" for name, number in zip(own.taxa, numbers, strict=True)}
    renamed = Alignment.from_records((new[name], text) for name, text in own.records())
    outgroup, shuffled = (
        [new[n] for n in problem.outgroup],
        own.at(random.permutation(own.site_count)),
    )
    yield "Another seed", statuses(problem, seed=2)
    yield "Other names", statuses(replace(problem, alignment=renamed, outgroup=outgroup))
    is_framed = problem.data.framed is not problem.data
    case = "Shuffled columns, which hide reading frames" if is_framed else "Shuffled columns"
    yield case, statuses(replace(problem, alignment=shuffled))
    yield "No outgroup", statuses(replace(problem, outgroup=[]))


def main() -> None:
    names = (name for name in problem_names("medium") if name.split(".")[0] in DNA_MATRICES)
    plain = (p for p in map(problem_named, names) if not (p.loci or p.codon_start))
    rows = []
    for problem in islice(plain, DRAWS):
        first = statuses(problem)
        for case, other in changed_runs(problem):
            # A split that is in neither tree has no status, which says as little as `unsettled`.
            changed = sum(
                first.get(split, Status.UNSETTLED) != other.get(split, Status.UNSETTLED)
                for split in first | other
            )
            rows.append((case, len(first), changed))
    table = pd.DataFrame(rows, columns=["case", "clades", "changed"])
    table = table.groupby("case", sort=False, as_index=False).sum()
    table["percent"] = (100 * table["changed"] / table["clades"]).round(1)
    print(table.to_string(index=False))
    write_table(FOLDER / "steadiness.tsv", table)


if __name__ == "__main__":
    main()
