"""Which sequences, in the files of different loci, come from one sample."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from phylowf.errors import UserError, listing
from phylowf.files.names import REVERSED_MARK, NameIndex

Names = Mapping[str, Sequence[str]]  # in each file

# A genus alone names no sample, so it keeps its epithet.
_SAMPLE = re.compile(r"[A-Z][a-z]*\.?(?:\s+(?:sp|cf|aff)\.?\s+\S+|\s+[a-z]+\.?(?!\S))|\S+")


class Samples(NamedTuple):
    """Attributes: taxon_of: For each name in any file."""

    taxon_of: dict[str, str]
    notes: list[str]


def join_names(names: Names, source: str) -> Samples:
    """Two names in one file are never one taxon. Files that share too few taxa are refused."""
    taxon_of = {name: name for found in names.values() for name in found}
    notes = []
    steps = {
        f"without MAFFT's mark {REVERSED_MARK}": _without_marks,
        "without the notes that follow them": _without_notes,
        "in one spelling": _in_one_spelling,
    }
    for how, step in steps.items():
        if changes := step(names):
            old = min(changes)
            notes.append(f"names {how} ('{old}' is '{changes[old]}')")
            names = {file: [changes.get(n, n) for n in found] for file, found in names.items()}
            taxon_of = {name: changes.get(taxon, taxon) for name, taxon in taxon_of.items()}
    _check_joined(names, source)
    if notes:
        count = len(set(taxon_of.values()))
        notes = [f"The loci were joined into {count:,} taxa by their {' and '.join(notes)}."]
    return Samples(taxon_of, notes + _doubts(names))


def _files_of(names: Names) -> dict[str, set[str]]:
    files = defaultdict(set)
    for file, found in names.items():
        for name in found:
            files[name].add(file)
    return dict(files)


def _harmless(changes: dict[str, str], names: Names) -> dict[str, str]:
    """The changes that leave every file's names distinct."""
    clashes = set()
    for found in names.values():
        uses = Counter(changes.get(name, name) for name in found)
        clashes |= {name for name, count in uses.items() if count > 1}
    return {old: new for old, new in changes.items() if old != new and new not in clashes}


def _without_marks(names: Names) -> dict[str, str]:
    unmarked = {name: name.removeprefix(REVERSED_MARK) or name for name in _files_of(names)}
    return _harmless(unmarked, names)


def leading_name(name: str) -> str:
    """A header without the notes that may follow the sample's name."""
    found = _SAMPLE.match(name)
    return found[0] if found else name


def _without_notes(names: Names) -> dict[str, str]:
    """What follows a sample's name is a note if it varies for most samples, or if many share it."""
    files = _files_of(names)
    changes = _harmless({name: leading_name(name) for name in files}, names)
    headers, samples_with = defaultdict(list), defaultdict(set)
    for name in files:
        headers[changes.get(name, name)].append(name)
    for name, sample in changes.items():
        samples_with[name[len(sample) :]].add(sample)
    repeated = [found for found in headers.values() if sum(len(files[n]) for n in found) > 1]
    varying = sum(len(found) > 1 for found in repeated)
    shared = sum(len(samples) for samples in samples_with.values() if len(samples) > 1)
    are_notes = 2 * varying > len(repeated) or (varying and 2 * shared > len(files))
    return changes if are_notes else {}


def _in_one_spelling(names: Names) -> dict[str, str]:
    """Names that all match each other, and no other, take the most frequent spelling."""
    files = _files_of(names)
    index = NameIndex(files)
    alike = {
        name: {o for found in index.candidates(name) for o in found if not files[o] & files[name]}
        | {name}
        for name in files
    }
    changes = {}
    for name, group in alike.items():
        if all(alike[other] == group for other in group):
            changes[name] = max(sorted(group), key=lambda n: (len(files[n]), len(n)))
    return _harmless(changes, names)


def _check_joined(names: Names, source: str) -> None:
    """Two shared taxa are the fewest that can hold loci together in a tree."""
    waiting = {file: set(found) for file, found in names.items()}
    groups: list[tuple[str, set[str]]] = []
    for file, taxa in sorted(waiting.items(), key=lambda item: -len(item[1])):
        while linked := [group for group in groups if _hold_together(taxa, group[1])]:
            groups = [group for group in groups if group not in linked]
            file, taxa = linked[0][0], taxa.union(*(group[1] for group in linked))
        groups.append((file, taxa))
        if len(groups) > 200:  # no later file would join so many
            break
    if len(groups) > 1:
        (first, some), (second, others) = groups[:2]
        raise UserError(
            f"{source}: the names do not join across the loci. {first} has "
            f"{listing(map(repr, sorted(waiting[first] - others)), 2)}, where {second} has "
            f"{listing(map(repr, sorted(waiting[second] - some)), 2)}. Give each sample the same "
            "name, or the same first word, in every file. OrthoFinder's genes find their species "
            "if its Orthogroups.tsv is in the folder."
        )


def _hold_together(some: set[str], others: set[str]) -> bool:
    return len(some & others) >= (2 if min(len(some), len(others)) > 2 else 1)


def _doubts(names: Names) -> list[str]:
    files = _files_of(names)
    by_sample = defaultdict(list)
    for name in sorted(files):
        by_sample[leading_name(name)].append(name)
    apart = [
        f"'{one}' and '{other}'"
        for found in by_sample.values()
        for one, other in combinations(found[:10], 2)
        if not files[one] & files[other]
    ]
    lonely = [f"'{name}'" for name in sorted(files) if len(files[name]) == 1]
    notes = []
    if apart:
        notes.append(
            f"{listing(apart, 3)} begin alike and share no locus, but count as different taxa. If "
            "they are one sample, give them one name."
        )
    if lonely and len(names) > 1:
        notes.append(
            f"Only one of the {len(names):,} loci has {listing(lonely, 5)}. If that is unexpected, "
            "check how the other files spell the name."
        )
    return notes
