"""The genes that IQ-TREE has merged into one partition. Only its log still lists them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from phylowf.audit.finished import Partition, first_match

_RANGE = r"(\d+)(?:-(\d+))?(?:\\(\d+))?"


def unmerged(partitions: Sequence[Partition], log: str) -> list[Partition]:
    """A merged partition stays whole if the log's names and sizes do not account for it."""
    table = first_match(r"^Subset\tType\tSeqs\tSites\t.*Name\n((?:\d+\t.*\n)+)", log)
    sizes = {row[-1]: int(row[3]) for row in (line.split("\t") for line in table.splitlines())}
    found = []
    for number, merged in enumerate(partitions):
        names = [] if merged.name in sizes else [*_members(merged.name, sizes)]
        genes = [*_genes(merged._replace(group=number), {name: sizes[name] for name in names})]
        is_whole = "_".join(gene.name for gene in genes) == merged.name.replace("+", "_")
        found += genes if is_whole else [merged]
    return found


def _members(joined: str, names: Mapping[str, int]) -> Iterator[str]:
    """They are joined in the order of the partition file."""
    for name in names:
        if found := re.match(rf"{re.escape(name)}([_+]|$)", joined):
            yield name
            joined = joined[found.end() :]


def _genes(merged: Partition, sizes: Mapping[str, int]) -> Iterator[Partition]:
    """Each has its own file, or the next ranges that add up to its size."""
    if len(merged.files) == len(sizes) and not merged.ranges:
        pairs = zip(sizes, merged.files, strict=True)
        yield from (merged._replace(name=name, files=[file]) for name, file in pairs)
        return
    ranges = re.finditer(_RANGE, merged.ranges if len(merged.files) < 2 else "")
    for name, left in sizes.items():
        own = []
        while left > 0 and (found := next(ranges, None)):
            own.append(found[0])
            left -= len(range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1)))
        if left:
            return
        yield merged._replace(name=name, ranges=" ".join(own))
