"""MEGA, which none of our libraries reads."""

import re

import numpy as np

from phylowf.alignment.declarations import Declarations, unused_note
from phylowf.alignment.formats.contents import Contents
from phylowf.alignment.formats.matching import with_matches_expanded
from phylowf.alignment.genetic_codes import code_named
from phylowf.alignment.layout import Layout, Loci
from phylowf.errors import UserError

Domain = tuple[int, dict[str, str]]  # its first column, and what the command before it says

_CODING = ("coding", "exon")


def read_mega(text: str, source: str) -> Contents:
    text = re.sub(r'\[[^\[\]]*\]|"[^"]*"', "", text.lstrip()[len("#mega") :])
    form = _options(" ".join(re.findall(r"!format\b([^;]*);", text, re.IGNORECASE)))

    pieces: dict[str, list[str]] = {}
    domains: list[Domain] = []
    current = None
    for part in re.split(r"(![^;]*;)", text):
        if re.match(r"(?i)!\s*(gene|domain)\b", part):
            domains.append((sum(map(len, next(iter(pieces.values()), []))), _options(part)))
        for line in [] if part.startswith("!") and part.endswith(";") else part.split("\n"):
            if labelled := re.match(r"\s*#\s*(\S*)(.*)", line):
                name = re.sub(r"_?\{.*\}$", "", labelled[1])  # a taxon's group follows in braces
                current, line = pieces.setdefault(name, []), labelled[2]
            if current is not None:  # older files have a title before the first sequence
                current += line.split()
    if not pieces:
        raise UserError(
            f"{source}: there is no '#name' line. Export the alignment from MEGA again."
        )

    match = form.get("identical", form.get("matchchar", ".")).lower()
    records = with_matches_expanded([(n, "".join(p).lower()) for n, p in pieces.items()], match)
    gap, missing = form.get("indel", "-").lower(), form.get("missing", "?").lower()
    records = [(name, text.replace(gap, "-").replace(missing, "?")) for name, text in records]
    return Contents(records, layout=_layout(form, domains, len(records[0][1]), source))


def _options(text: str) -> dict[str, str]:
    return {name.lower(): value for name, value in re.findall(r"(\w+)\s*=\s*([^\s;]+)", text)}


def _layout(form: dict[str, str], domains: list[Domain], length: int, source: str) -> Layout:
    """The genes, or else the domains, are the loci. Coding domains give the codon positions."""
    loci, positions, gene = Loci(), np.zeros(length, int), ""
    stops = [start for start, _ in domains[1:]] + [length]
    for (start, said), stop in zip(domains, stops, strict=False):
        kind, gene = said.get("property", "").lower(), said.get("gene", gene)
        columns = np.arange(start, stop)
        if kind != "domainend" and len(columns):
            name = gene or said.get("domain", "")
            loci[name] = np.append(loci.get(name, columns[:0]), columns)
        if kind in _CODING:  # CodonStart is the site of the first whole codon
            first = {"2": 1, "3": 2}.get(said.get("codonstart", ""), 0)
            positions[columns] = (columns - start - first) % 3 + 1

    declared, unused = Declarations(length, source), []
    if form.get("datatype", "").lower() in ("dna", "rna", "protein"):
        declared.add_model(form["datatype"], np.arange(length), source)
    if number := code_named(form.get("codetable", "standard")):
        declared.add_code(number, np.arange(length if number > 1 else 0))
    else:
        unused.append(f"the genetic code '{form['codetable'][:40]}' (see `genetic_code`)")
    by_position = tuple(np.flatnonzero(positions == n) for n in (1, 2, 3) if positions.any())
    loci = loci if len(loci) > 1 and "" not in loci else {}
    layout = Layout(length, loci, positions=by_position, notes=unused_note(source, unused))
    return declared.added_to(layout)
