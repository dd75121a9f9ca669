"""Feed damaged files to the readers: `python -m tests.fuzz [ROUNDS [SEED]]`.

A reader may accept a file or refuse it with a `UserError`. Anything else is a fault.
"""

import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from phylowf.alignment.partitions import read_partitions
from phylowf.alignment.read import read_alignment
from phylowf.clock.dates import read_dates
from phylowf.distance.matrix import read_matrix
from phylowf.errors import UserError
from phylowf.parsimony.costs import cost_matrix
from phylowf.seeds import generator
from phylowf.tree.newick import read_trees
from phylowf.workflow.configuration import load_configuration
from tests.alignment.test_read import FORMATS
from tests.distance.test_matrix import LAYOUTS

TAXA = tuple("ABCD")
READERS = {
    "alignment": (read_alignment, [*FORMATS.values()]),
    "matrix": (read_matrix, [*LAYOUTS.values()]),
    "partitions": (
        lambda path: read_partitions(path, 12),
        ["#nexus\nbegin sets; charset a = 1-6\\3 8; charset 'b c' = a 9-.; end;", "DNA, a=1-3,7\n"],
    ),
    "trees": (
        lambda path: read_trees(path, TAXA),
        [
            "((A:1,'B':2e-1)95:0.1,[x]C,D);\n(A,B,C,D);",
            "#NEXUS\nbegin trees; translate 1 A, 2 B, 3 C, 4 D; tree t = ((1,3),2,4); end;",
        ],
    ),
    "dates": (
        lambda path: read_dates(path, TAXA),
        ["name,host,date\nA,x,1994\nB,x,1994.5\nC,x,1994-07-02\nD,x,2 Jul 1994\n"],
    ),
    "costs": (
        lambda path: cost_matrix(path, "ACGT"),
        ["\tA\tC\tG\tT\nA\t0\t5\t2\t5\nC\t5\t0\t5\t2\nG\t2\t5\t0\t5\nT\t5\t2\t5\t0\n"],
    ),
    "configuration": (
        lambda path: load_configuration([path], {}),
        ["seed: 1\ndatasets:\n  d:\n    alignment: input\n    codon_start: {a: 1}"],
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


def fuzz(kind, rounds, seed, patience=0):
    """Return how many of the damaged files were accepted. `patience` is in seconds."""
    (read, samples), random, accepted = READERS[kind], generator(seed, kind), 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for number in range(rounds):
            path.write_bytes(content := damaged(samples[number % len(samples)].encode(), random))
            signal.alarm(patience)
            try:
                with suppress(UserError):
                    read(path)
                    accepted += 1
            except (Exception, KeyboardInterrupt) as error:
                raise AssertionError(f"the {kind} reader fails on {content!r}") from error
    return accepted


if __name__ == "__main__":
    rounds, seed = [*map(int, sys.argv[1:]), *(50_000, 2)[len(sys.argv) - 1 :]]
    signal.signal(signal.SIGALRM, signal.default_int_handler)  # to show what makes a reader hang
    for kind in READERS:
        print(
            f"{kind}: {fuzz(kind, rounds, seed, patience=5)} of {rounds} accepted, the rest refused"
        )
