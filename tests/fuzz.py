"""Feed damaged files to the readers: `python -m tests.fuzz [ROUNDS [SEED]]`.

A reader may accept a file or refuse it with a `UserError`. Anything else is a fault.
"""

import signal
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from phylowf.alignment.concatenate import read_loci
from phylowf.alignment.frames import check_frames
from phylowf.alignment.notes import reading_notes, subset_notes
from phylowf.alignment.partitions import layout_in_use, read_layout
from phylowf.alignment.read import read_file
from phylowf.alignment.subsets import Subsets
from phylowf.clock.date_file import read_date_file
from phylowf.distance.matrix import read_matrix
from phylowf.errors import UserError
from phylowf.parsimony.costs import cost_matrix
from phylowf.seeds import generator
from phylowf.tree.newick import read_trees
from phylowf.workflow.configuration import load_configuration
from phylowf.workflow.preflight import check_dataset
from tests.alignment.test_nexus import EXCLUSIONS, MATRICES, SETS, nexus
from tests.alignment.test_read import FORMATS
from tests.clock.test_dates import WIDE_TABLES
from tests.distance.test_matrix import LAYOUTS
from tests.tree.test_tree import MARKED_TREES

TAXA = tuple("ABCD")


def read_with_subsets(path):
    reading = read_file(path)
    subsets = Subsets.of(layout_in_use(reading.layout, None), codon_start=1)
    check_frames(reading.alignment, subsets, 1)
    subset_notes(reading.alignment, subsets, 1)
    reading_notes(reading)
    subsets.sites("all")


def read_with_its_alignment(path):
    path.with_name("d.fasta").write_text(">A 1\nACGT\n>B 2\nACGA\n>C\nACTT\n>D\nATTT\n")
    configuration = load_configuration([path], {})
    for name in configuration.datasets:
        check_dataset(configuration.settings(name))


def read_beside_a_locus(path):
    path.with_name("other.fasta").write_text(">A\nACGT\n>B\nACGA\n>C\nACTT\n")
    read_loci(path.parent)


READERS = {
    "alignment": (read_with_subsets, [*FORMATS.values()]),
    "nexus": (
        read_with_subsets,
        [*MATRICES.values(), *(nexus(after=text) for text in [*EXCLUSIONS, *SETS, "delete A 3;"])],
    ),
    "folder": (
        read_beside_a_locus,
        [">A one hit\nAC\n>_R_B\nAG\n>C two hits\nTG\n", nexus(after="exset * x = 1-3;")],
    ),
    "matrix": (read_matrix, [*LAYOUTS.values()]),
    "partitions": (
        lambda path: read_layout(path, 12),
        [*SETS, "DNA, a=1-3,7\nGTR+G, b = 4-.\\3\n"],
    ),
    "trees": (
        lambda path: read_trees(path, TAXA),
        [
            "((A:1,'B':2e-1)95:0.1,[x]C,D);\n(A,B,C,D);",
            "#NEXUS\nbegin trees; translate 1 A, 2 B, 3 C, 4 D; tree t = ((1,3),2,4); end;",
            *MARKED_TREES,
        ],
    ),
    "dates": (
        lambda path: read_date_file(path, TAXA),
        ["name,host,date\nA,x,1994\nB,x,1994.5\nC,x,1994-07-02\nD,x,2 Jul 1994\n"],
    ),
    "wide dates": (lambda path: read_date_file(path, TAXA[:2]), [*WIDE_TABLES.values()]),
    "ancestors' dates": (
        lambda path: read_date_file(path, TAXA),
        ["A,B -10\nmrca(A,C) b(-30,-20)\nroot NA:-40\n", "A 1\nB 2:4\nC 3\nD 4\nA,B -5\n"],
    ),
    "costs": (
        lambda path: cost_matrix(path, "ACGT"),
        ["\tA\tC\tG\tT\nA\t0\t5\t2\t5\nC\t5\t0\t5\t2\nG\t2\t5\t0\t5\nT\t5\t2\t5\t0\n"],
    ),
    "configuration": (
        read_with_its_alignment,
        [
            f"seed: 1\ndatasets:\n  d:\n    alignment: d.fasta\n    {setting}"
            for setting in (
                "codon_start: {a: 1}",
                "constant_sites: [15, 14, 0, 16]",
                "clades: {x: [A, b_2]}",
                "ages: [{taxa: [A_1, C], age: 6.5}]",
                "mixtures: {A: [B, c]}",
            )
        ],
    ),
}
_PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#'(),-.09:;=>[\\]{}*&!?~\xff"),
    *(word.encode() for word in ("é", "²", "٣", "nan", "1e999", "9" * 30, "NA", "\x0c", "\u2028")),
]


def damaged(content, random):
    for _ in range(random.integers(1, 5)):
        start = random.integers(len(content) + 1)
        end = start + random.choice([0, 1, 1, 5, 20, len(content)])
        other = content[random.integers(len(content) + 1) :][: random.integers(20)]
        pieces = [b"", other, _PIECES[random.integers(len(_PIECES))]]
        content = content[:start] + pieces[min(random.integers(4), 2)] + content[end:]
    return content


@contextmanager
def hang_alarm(seconds):
    """Counts processor time, so that a busy machine does not set it off."""

    def ring(*_):
        raise KeyboardInterrupt("the reader hangs")  # no reader catches this

    previous = signal.signal(signal.SIGPROF, ring)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def fuzz(kind, rounds, seed, patience=10):
    """Return how many of the damaged files were accepted. `patience` is in seconds."""
    (read, samples), random, accepted = READERS[kind], generator(seed, kind), 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for number in range(rounds):
            for old in Path(folder).iterdir():
                old.unlink()  # which is far quicker than overwriting it on some file systems
            path.write_bytes(content := damaged(samples[number % len(samples)].encode(), random))
            try:
                with hang_alarm(patience), suppress(UserError):
                    read(path)
                    accepted += 1
            except (Exception, KeyboardInterrupt) as error:
                raise AssertionError(f"the {kind} reader fails on {content!r}") from error
    return accepted


if __name__ == "__main__":
    rounds, seed = [*map(int, sys.argv[1:]), *(50_000, 2)[len(sys.argv) - 1 :]]
    for kind in READERS:
        print(f"{kind}: {fuzz(kind, rounds, seed)} of {rounds} accepted, the rest refused")
