"""The character matrix of a NEXUS file, with the symbols that it declares."""

import re
from collections.abc import Sequence

import numpy as np

from phylowf.alignment.alignment import Record
from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.alignment.declarations import unused_note
from phylowf.alignment.formats.contents import Contents
from phylowf.alignment.formats.matching import stands_for_matches, with_matches_expanded
from phylowf.alignment.formats.nexus_sets import NexusSets
from phylowf.alignment.formats.nexus_unused import unused_commands
from phylowf.alignment.layout import Layout
from phylowf.alignment.ranges import Ranges
from phylowf.arrays import Integers
from phylowf.errors import UserError
from phylowf.files.limits import check_alignment_size
from phylowf.files.names import match_names
from phylowf.files.nexus import QUOTED, Command, options, read_commands, unquoted, words

_ALPHABETS = {"dna": DNA, "rna": DNA, "nucleotide": DNA, "protein": PROTEIN}
_STATE_SET = r"\{[^{}]*\}|\([^()]*\)"
_WORD = re.compile(rf"{QUOTED}|(?:[^\s{{(]+|{_STATE_SET}|[{{(])++")
_MATCH = "\0"  # stands for the match character until the matrix is whole
_REMEDY = "Check the matrix against its DIMENSIONS and FORMAT, or save the alignment as FASTA."


def read_nexus(text: str, source: str) -> Contents:
    commands = read_commands(text, source)
    in_data = [command for command in commands if command.block in ("data", "characters")]
    in_taxa = [command for command in commands if command.block == "taxa"]
    sizes = _options(in_taxa, "dimensions") | _options(in_data, "dimensions")
    count, length = (_size(sizes.get(key, "")) for key in ("ntax", "nchar"))
    check_alignment_size(source, count, length)
    matrices = [command.text for command in in_data if command.keyword == "matrix"]
    if len(matrices) != 1 or not length:
        raise UserError(
            f"{source}: phylowf needs exactly one DATA or CHARACTERS block, with its NCHAR and a "
            "MATRIX. Save several matrices as a folder with one file for each."
        )
    listed = [words(c.text) for c in in_taxa + in_data if c.keyword == "taxlabels"]
    taxa = listed[-1] if listed else []
    form = _Format(_options(in_data, "format"), length, source)
    records = _records(matrices[0], form, taxa, count, length, source)

    sets = NexusSets(commands, length, source)
    try:
        layout = sets.layout()
    except UserError as error:
        layout = Layout(length, excluded=sets.excluded(), fault=str(error))
    notes = unused_note(source, unused_commands(commands, has_matrix=True))
    names = [name for name, _ in records]
    deleted = tuple(name for name in sets.deleted(taxa or names) if name in names)
    return Contents(records, form.declared, layout, deleted, notes)


class _Format:
    """The FORMAT command."""

    def __init__(self, given: dict[str, str], length: int, source: str) -> None:
        def is_on(name: str) -> bool:
            values = [value for key, value in given.items() if key.startswith(name)]
            return bool(values) and values[-1].lower() not in ("no", "false")

        self.declared = _declared(given.get("datatype", ""), length, source)
        self.is_interleaved, self.is_transposed = is_on("interl"), is_on("transpose")
        self.has_labels = not is_on("nolabels") and given.get("labels", "").lower() != "no"
        if is_on("tokens") or given.get("statesformat", "statespresent").lower() != "statespresent":
            raise UserError(f"{source}: phylowf reads one symbol per site. {_REMEDY}")

        equated = re.findall(rf"(\S)\s*=\s*({_STATE_SET}|\S)", given.get("equate", ""))
        meanings = {symbol: self._covering(states) for symbol, states in equated}
        declared = {"matchchar": _MATCH, "missing": "?", "gap": "-"}
        for name, meaning in declared.items():
            if len(symbol := given.get(name, "")) > 1:
                raise UserError(
                    f"{source}: {name.upper()} must be one symbol, not {symbol[:20]!r}."
                )
            if symbol:
                meanings[symbol] = meaning
        if given.get("matchchar") and meanings[given["matchchar"]] != _MATCH:
            raise UserError(f"{source}: MATCHCHAR is also the symbol for a gap or missing data.")
        if not is_on("respectcase"):
            meanings = {symbol.swapcase()[0]: m for symbol, m in meanings.items()} | meanings
        self._meanings = str.maketrans(meanings)

    def symbols(self, text: str) -> str:
        """Part of a row in phylowf's symbols, one for each site."""
        plain = "".join(text.split()).translate(self._meanings)
        if "{" in plain or "(" in plain:
            return re.sub(_STATE_SET, lambda states: self._covering(states[0]), plain)
        return plain

    def _covering(self, written: str) -> str:
        """The symbol for a set such as {CG}: the narrowest ambiguity code that covers it."""
        members = set(written.upper()) - set("{}(), \t\n")
        if len(members) == 1:
            return members.pop()
        if len(self.declared) > 1:  # the column's alphabet is not known here
            return "?"
        alphabet = PROTEIN if PROTEIN.name in self.declared else DNA
        if alphabet is DNA:
            members = {"T" if member == "U" else member for member in members}
        states = {state for member in members for state in alphabet.ambiguous.get(member, member)}
        codes = (code for code, covered in alphabet.ambiguous.items() if states <= set(covered))
        return next(codes, "?") if states else "?"


def _options(commands: Sequence[Command], keyword: str) -> dict[str, str]:
    return options(" ".join(command.text for command in commands if command.keyword == keyword))


def _size(text: str) -> int:
    return int(text[:15]) if re.fullmatch("[0-9]+", text) else 0


def _declared(datatype: str, length: int, source: str) -> dict[str, Integers]:
    """The columns of each alphabet. MrBayes writes `MIXED(DNA:1-400,PROTEIN:401-700)`."""
    _, *mixed = re.split(r"([a-z]+)\s*:", datatype.lower().removesuffix(")"))
    parts = list(zip(mixed[::2], mixed[1::2], strict=True)) or [(datatype.lower(), "all")]
    declared: dict[str, Integers] = {}
    for kind, listed in parts if datatype else ():
        if kind not in _ALPHABETS:
            raise UserError(
                f"{source}: the DATATYPE is {datatype[:60]}, but phylowf needs DNA, RNA or "
                "protein. Save those columns alone."
            )
        name = _ALPHABETS[kind].name
        columns = Ranges(length).read(listed.strip(" ,"), f"{source}, DATATYPE")
        declared[name] = np.union1d(declared.get(name, columns), columns)
    return declared


def _records(
    matrix: str, form: _Format, taxa: list[str], count: int, length: int, source: str
) -> list[Record]:
    count = count or len(taxa)
    if (form.is_transposed or not form.has_labels) and len(taxa) != count:
        raise UserError(f"{source}: the rows have no taxon names, so TAXLABELS must list them.")
    row_count, width = (length, count) if form.is_transposed else (count, length)
    if form.is_interleaved:
        rows = _interleaved(matrix, form, row_count)
    else:
        rows = _sequential(matrix, form, width)
    misfits = [f"'{name[:40]}' has {len(row)}" for name, row in rows if len(row) != width]
    if misfits or not rows or len(rows) != (row_count or len(rows)):
        found = misfits[0] if misfits else f"the matrix has {len(rows)} rows"
        raise UserError(
            f"{source}: DIMENSIONS says {count} sequences of {length} sites, but {found}. {_REMEDY}"
        )
    names, sequences = [name for name, _ in rows], [row for _, row in rows]
    if form.is_transposed:
        sequences = ["".join(column) for column in zip(*sequences, strict=True)]
    if form.is_transposed or not form.has_labels:
        names = taxa
    elif taxa:
        names = _as_listed(names, taxa, source)
    records = list(zip(names, sequences, strict=True))
    if stands_for_matches(records, "."):
        return with_matches_expanded(records, ".")
    if _MATCH in sequences[0] or any("." in sequence for sequence in sequences):
        raise UserError(
            f"{source}: a dot or match character may stand for a gap, or for the first sequence's "
            "state. Declare it with GAP= or MATCHCHAR= in FORMAT."
        )
    return with_matches_expanded(records, _MATCH)


def _sequential(matrix: str, form: _Format, width: int) -> list[Record]:
    if not form.has_labels:
        symbols = form.symbols(matrix)
        return [("", symbols[at : at + width]) for at in range(0, len(symbols), max(width, 1))]
    rows = []
    remaining = (word[0] for word in _WORD.finditer(matrix))
    for name in remaining:
        pieces, read = [], 0
        while read < width and (word := next(remaining, None)):
            pieces.append(form.symbols(word))
            read += len(pieces[-1])
        rows.append((unquoted(name).strip(), "".join(pieces)))
    return rows


def _interleaved(matrix: str, form: _Format, row_count: int) -> list[Record]:
    lines = [line.strip() for line in matrix.split("\n") if line.strip()]
    if not form.has_labels:
        return [("", form.symbols("".join(lines[row::row_count]))) for row in range(row_count)]
    named = []
    for line in lines:
        label = _WORD.match(line)
        assert label is not None
        named.append((unquoted(label[0]).strip(), line[label.end() :]))
    # Later pages may spell a name otherwise.
    first_page = [name for name, _ in named[:row_count]]
    respelled = {name for name, _ in named} - set(first_page)
    spellings = match_names(respelled, first_page)
    pieces: dict[str, list[str]] = {}
    for name, text in named:
        pieces.setdefault(spellings.get(name, name), []).append(text)
    return [(name, form.symbols("".join(texts))) for name, texts in pieces.items()]


def _as_listed(names: list[str], taxa: list[str], source: str) -> list[str]:
    """A row may give its taxon's number, or another spelling, in place of its name."""
    found = {str(number): name for number, name in enumerate(taxa, 1)} | match_names(names, taxa)
    if unknown := [name for name in names if name not in found]:
        raise UserError(f"{source}: TAXLABELS lacks '{unknown[0][:40]}'. {_REMEDY}")
    return [found[name] for name in names]
