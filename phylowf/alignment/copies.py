"""Several sequences of one sample in one locus: paralogues, alleles or contigs."""

import re
from collections import defaultdict
from collections.abc import Callable

from phylowf.alignment.headers import Named
from phylowf.alignment.samples import leading_name
from phylowf.errors import listing
from phylowf.files.names import REVERSED_MARK

_MAIN = re.compile(r"(\S+)\.main(?:\s.*)?")  # HybPiper's choice among a sample's copies
_NUMBERED = re.compile(r"(?i)(\S+?)[._|@#-]+(?:copy|paralog|allele|hap|[hp])?_?[0-9]+(?:\s.*)?")


def one_copy_each(named: Named) -> tuple[Named, list[str]]:
    """Keep a sample's only sequence, or its `.main`. Of several others, none is the orthologue.

    Returns:
        The headers that are kept, with their samples, and what to tell the user. A locus in which
        most samples have several sequences is a gene family, and keeps none.
    """
    sample_of, kept = _samples_of_copies(named), Named()
    taken, dropped, families = [], [], []
    for locus, own in named.items():
        copies = defaultdict(list)
        for header, name in own.items():
            copies[sample_of(name)].append(header)
        chosen = {
            sample: found if len(found) == 1 else [h for h in found if _MAIN.fullmatch(own[h])]
            for sample, found in copies.items()
        }
        kept[locus] = {found[0]: sample for sample, found in chosen.items() if len(found) == 1}
        if 2 * len(kept[locus]) < len(copies):
            kept[locus] = {}
            families.append(locus)
            continue
        for sample in (sample for sample, found in copies.items() if len(found) > 1):
            if len(chosen[sample]) == 1:
                taken.append(f"'{own[chosen[sample][0]].split()[0]}' in {locus}")
            else:
                dropped.append(f"'{sample}' in {locus}")
    notes = {
        f"Of several copies of a sample, the main one was taken: {listing(taken)}.": taken,
        "A sample with several copies and no main one counts as missing from that locus: "
        f"{listing(dropped)}.": dropped,
        f"Loci in which most samples have several copies are left out: {listing(families)}.": (
            families
        ),
    }
    return kept, [note for note, cases in notes.items() if cases] + _doubts(kept)


def _samples_of_copies(named: Named) -> Callable[[str], str]:
    """From the name of a copy to its sample's. Any other name stays as it is."""
    loci_of = _loci_of(named)
    found = {name: main[1] for name in loci_of if (main := _MAIN.fullmatch(_unmarked(name)))}
    with_main = set(found.values())
    plain: dict[str, set[str]] = defaultdict(set)
    for name, loci in loci_of.items():
        plain[leading_name(_unmarked(name))] |= loci
    for sample, copies in _numbered(loci_of).items():
        places = [locus for name in copies for locus in loci_of[name]]
        # Copies stand in for the sample. Other samples with like names would stand beside it.
        stand_in = plain[sample] and plain[sample].isdisjoint(places)
        is_hybpipers = all(" NODE_" in name for name in copies)
        if sample in with_main or is_hybpipers or (stand_in and len(set(places)) < len(places)):
            found |= dict.fromkeys(copies, sample)
    others = {name: loci for name, loci in loci_of.items() if name not in found}
    if with_main:  # in HybPiper's headers, whatever follows the name is a note
        found |= {name: leading_name(_unmarked(name)) for name in others}
    else:
        found |= _told_apart_by_notes(others, set(found.values()))
    return lambda name: found.get(name, name)


def _told_apart_by_notes(loci_of: dict[str, set[str]], with_copies: set[str]) -> dict[str, str]:
    """Names such as `s1 contig7`, if the note changes from locus to locus and most have one."""
    by_sample = defaultdict(list)
    for name in loci_of:
        by_sample[leading_name(_unmarked(name))].append(name)
    found: dict[str, str] = {}
    for sample, names in by_sample.items():
        loci = [locus for name in names for locus in loci_of[name]]
        repeats = len(loci) - len(set(loci))
        has_copies = 0 < 2 * repeats <= len(set(loci)) and len(names) > 0.75 * len(loci)
        if has_copies or sample in with_copies:
            found |= dict.fromkeys(names, sample)
    return found


def _doubts(named: Named) -> list[str]:
    loci_of = _loci_of(named)
    alike = [
        f"'{name}' beside '{sample}'"
        for sample, names in _numbered(loci_of).items()
        for name in names
        if 2 * len(loci_of[name]) <= len(loci_of.get(sample, ()))
    ]
    if not alike:
        return []
    return [
        f"These count as taxa of their own, but may be copies of a sample: {listing(alike, 4)}. "
        "If they are, list them under `exclude`."
    ]


def _loci_of(named: Named) -> dict[str, set[str]]:
    found = defaultdict(set)
    for locus, own in named.items():
        for name in own.values():
            found[name].add(locus)
    return dict(found)


def _numbered(loci_of: dict[str, set[str]]) -> dict[str, list[str]]:
    """The names that end in a number, by what comes before it."""
    found = defaultdict(list)
    for name in loci_of:
        if parts := _NUMBERED.fullmatch(_unmarked(name)):
            found[parts[1]].append(name)
    return found


def _unmarked(name: str) -> str:
    return name.removeprefix(REVERSED_MARK)
