"""The alignment type."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phylowf.alignment.alphabet import DNA, MIXED, PROTEIN, Alphabet
from phylowf.alignment.recognition import evident_alphabet
from phylowf.arrays import Booleans, Integers
from phylowf.errors import UserError, listing
from phylowf.files.limits import check_alignment_size

Record = tuple[str, str]  # a name and its sequence
Place = Callable[[int], tuple[str, int]]  # the file that a column is from, and its column there

_FEWEST_VARIABLE_SITES = 20
_MOST_CONSTANT_SHARE = 0.02
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)


@dataclass(frozen=True, eq=False)
class Alignment:
    """Aligned sequences, sorted by name so that the order in a file never changes a result.

    Attributes:
        symbols: Upper-case ASCII codes, taxa by sites. RNA is held as DNA.
        variable_only: Whether the constant columns were removed, as from an alignment of SNPs.
            It is judged on the data as read and passes to every selection of sites or taxa, in
            which some columns may then be constant.
        is_protein: If the alphabet is `MIXED`, whether each column is protein and not DNA.
    """

    taxa: tuple[str, ...]
    symbols: Integers
    alphabet: Alphabet = DNA
    variable_only: bool = False
    is_protein: Booleans | None = None

    @classmethod
    def of(cls, taxa: tuple[str, ...], symbols: Integers, alphabet: Alphabet) -> "Alignment":
        """A whole dataset, from symbols that are known to be good."""
        return cls(taxa, symbols, alphabet).as_dataset()

    @classmethod
    def from_records(
        cls,
        records: Iterable[Record],
        source: str = "alignment",
        alphabet: Alphabet | None = None,
        fewest: int = 2,
    ) -> "Alignment":
        """Check named sequences and tell their alphabet. `source` names them in messages."""
        taxa, symbols = stacked(records, source, fewest)
        is_protein = (alphabet or evident_alphabet(symbols)) is PROTEIN
        columns = np.full(symbols.shape[1], is_protein)
        return cls.checked(taxa, symbols, columns, lambda column: (source, column))

    @classmethod
    def checked(
        cls, taxa: tuple[str, ...], symbols: Integers, is_protein: Booleans, place: Place
    ) -> "Alignment":
        """A whole dataset from what `stacked` gave, whose RNA it changes to DNA in place."""
        for name, row in zip(taxa, symbols, strict=True):
            row[(row == ord("U")) & ~is_protein] = ord("T")
            if not (is_good := is_protein | (DNA.masks[row] > 0)).all():
                source, column = place(at := int(is_good.argmin()))
                raise UserError(
                    _bad_symbol(source, name, column, chr(row[at]), DNA)
                    + " If this is protein, set `alphabet: protein`, or give the protein loci "
                    "under `partitions`."
                )
        return cls(taxa, symbols).with_alphabets(is_protein).as_dataset()

    def as_dataset(self) -> "Alignment":
        """With `variable_only` judged on these very columns."""
        is_snps = self.is_protein is None and _lacks_constant_sites(self.symbols, self.alphabet)
        return replace(self, variable_only=is_snps)

    @property
    def site_count(self) -> int:
        return int(self.symbols.shape[1])

    def masks(self) -> Integers:
        """The states that each cell allows, taxa by sites."""
        return self.alphabet.masks[self._distinct(self.symbols)]

    def with_alphabets(self, is_protein: Booleans) -> "Alignment":
        """The same symbols, as protein in these columns and as DNA in the others."""
        if is_protein.shape != (self.site_count,):
            raise ValueError(f"expected one truth value for each of {self.site_count} columns")
        if is_protein.any() and not is_protein.all():
            return replace(self, alphabet=MIXED, is_protein=is_protein)
        return replace(self, alphabet=PROTEIN if is_protein.any() else DNA, is_protein=None)

    def by_alphabet(self) -> list[tuple[Integers, "Alignment"]]:
        """For each alphabet, DNA first: its columns, and those as an alignment of all the taxa."""
        if self.is_protein is None:
            return [(np.arange(self.site_count), self)]
        found = np.flatnonzero(~self.is_protein), np.flatnonzero(self.is_protein)
        return [(columns, self.at(columns)) for columns in found]

    def records(self) -> list[Record]:
        return [(n, row.tobytes().decode()) for n, row in zip(self.taxa, self.symbols, strict=True)]

    def at(self, sites: Integers) -> "Alignment":
        """The given columns, counted from 0. Those of one alphabet make an ordinary alignment."""
        chosen = replace(self, symbols=self.symbols.take(sites, axis=1))
        return chosen if self.is_protein is None else chosen.with_alphabets(self.is_protein[sites])

    def without(self, names: Sequence[str]) -> "Alignment":
        rows = [row for row, name in enumerate(self.taxa) if name not in names]
        return replace(self, taxa=tuple(self.taxa[row] for row in rows), symbols=self.symbols[rows])

    def with_constant_sites(self, counts: Sequence[int]) -> "Alignment":
        """Append so many constant columns of each state."""
        row = np.repeat(np.frombuffer(self.alphabet.states.encode(), np.uint8), counts)
        constant = np.broadcast_to(row, (len(self.taxa), len(row)))
        return replace(self, symbols=np.hstack([self.symbols, constant]), variable_only=False)

    def without_empty_rows(self) -> "Alignment":
        """Leave out the taxa that have no data at all, which no method could place."""
        masks, unknown = self.alphabet.masks, self.alphabet.any_state
        rows = zip(self.taxa, self.symbols, strict=True)
        empty = [name for name, row in rows if (masks[self._distinct(row)] == unknown).all()]
        return self.without(empty) if empty else self

    def with_distinct_states(self) -> "Alignment":
        """A mixed alignment as one of a single alphabet, in which bases are in lower case."""
        return replace(self, symbols=self._distinct(self.symbols), is_protein=None)

    def state_counts(self) -> Integers:
        """How often each taxon has each state unambiguously, taxa by states."""
        codes = list(self.alphabet.states.encode())
        rows = map(self._distinct, self.symbols)
        return np.array([np.bincount(row, minlength=256)[codes] for row in rows])

    def _distinct(self, symbols: Integers) -> Integers:
        """Rows as the alphabet writes them: among amino acids, bases are in lower case."""
        if self.is_protein is None:
            return symbols
        return np.where(self.is_protein, symbols, _LOWER_CASE[symbols])


def stacked(
    records: Iterable[Record], source: str, fewest: int
) -> tuple[tuple[str, ...], Integers]:
    """The names in order, and their sequences as upper-case symbols of either alphabet."""
    records = sorted(records)
    if len(records) < fewest:
        raise UserError(
            f"{source}: there is only {len(records)} sequence. Give an alignment of {fewest} "
            "or more."
        )
    _check_shape(records, source)
    symbols = np.empty((len(records), len(records[0][1])), np.uint8)
    for row, (_, sequence) in zip(symbols, records, strict=True):
        # Beyond ASCII there are no symbols, and "!" is none either.
        plain = sequence if sequence.isascii() else re.sub(r"[^\x00-\x7f]", "!", sequence)
        row[:] = np.frombuffer(plain.upper().encode(), np.uint8)
    for row, (name, sequence) in zip(symbols, records, strict=True):
        if not PROTEIN.masks[row].all():  # every symbol of DNA is also one of protein
            column, alphabet = int(PROTEIN.masks[row].argmin()), evident_alphabet(symbols) or DNA
            raise UserError(_bad_symbol(source, name, column, sequence[column], alphabet))
    return tuple(name for name, _ in records), symbols


def _bad_symbol(source: str, name: str, column: int, symbol: str, alphabet: Alphabet) -> str:
    return (
        f"{source}: sequence '{name}', column {column + 1}: {symbol!r} is not a "
        f"{alphabet.name.replace('dna', 'nucleotide')} symbol. Write a gap as '-' and an unknown "
        "state as '?'."
    )


def _check_shape(records: list[Record], source: str) -> None:
    check_alignment_size(source, len(records), len(records[0][1]))
    names = Counter(name for name, _ in records)
    if "" in names:
        raise UserError(f"{source}: a sequence has no name. Give each a name of its own.")
    if broken := [repr(name) for name in names if "\n" in name]:
        raise UserError(f"{source}: the name {listing(broken)} runs over a line. Close its quotes.")
    if repeated := [f"'{name}'" for name, count in names.items() if count > 1]:
        raise UserError(
            f"{source}: more than one sequence is called {listing(repeated)}. Give each a name "
            "of its own."
        )
    usual = Counter(len(sequence) for _, sequence in records).most_common(1)[0][0]
    if odd := [f"'{name}' has {len(text)}" for name, text in records if len(text) != usual]:
        raise UserError(
            f"{source}: the sequences differ in length: {listing(odd)} sites where others have "
            f"{usual}. Align them first, or check that the file is complete."
        )
    if not usual:
        raise UserError(f"{source}: the sequences are empty. Check that the file is complete.")


def _lacks_constant_sites(symbols: Integers, alphabet: Alphabet) -> bool:
    """Divergence can make every column vary, but not while most columns have only two states.

    A few constant columns are allowed: they arise when samples or calls are filtered afterwards.
    """
    stated = np.where(alphabet.masks == alphabet.any_state, 0, alphabet.masks)
    seen = np.zeros(symbols.shape[1], stated.dtype)
    shared = np.full_like(seen, alphabet.any_state)
    for row in symbols:
        seen |= stated[row]
        shared &= alphabet.masks[row]
    # A column of one symbol is constant, though that symbol, like R, may allow two states.
    counts = np.where(seen == shared, 1, np.bitwise_count(seen))
    _, constant, two_states, *more = np.bincount(counts[seen > 0], minlength=3)
    return bool(
        two_states >= max(_FEWEST_VARIABLE_SITES, sum(more))
        and constant <= _MOST_CONSTANT_SHARE * two_states
    )
