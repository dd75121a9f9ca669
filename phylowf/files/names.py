"""The one rule by which a name in one file or setting finds its taxon in another."""

import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count

from phylowf.errors import UserError, listing, with_suggestion

REVERSED_MARK = "_R_"  # MAFFT puts it before the name of a sequence that it has turned round

_MOST_LEADING_WORDS = 4  # IQ-TREE keeps up to so many, to tell the names apart
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_AS_TYPED = str.maketrans(
    "\u2018\u2019\u2013\u2014", "''--"
)  # which word processors make curly or long


class NameIndex:
    """Names, with all that other programs make of them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._by_plain: dict[str, set[str]] = defaultdict(set)
        self._by_spelling: dict[str, set[str]] = defaultdict(set)
        self._by_beginning: dict[str, set[str]] = defaultdict(set)
        self._by_lower_case: dict[str, set[str]] = defaultdict(set)
        for name in self._names:
            self._by_plain[_plain(name)].add(name)
            self._by_lower_case[_plain(name).casefold()].add(name)
            for spelling in _spellings(name):
                self._by_spelling[spelling].add(name)
            for beginning in _beginnings(name, _MOST_LEADING_WORDS):
                self._by_beginning[beginning].add(name)

    def candidates(self, written: str) -> Iterator[set[str]]:
        """The names that `written` may mean, from the closest kind of match to the loosest.

        One of two names must be a changed form of the other. It is not enough that both can be
        changed into a third, as `CD4+` and `CD4*` can, or `Homo sapiens` and `Homo erectus`.
        """
        plain = _plain(written)
        yield {written} & self._names
        yield self._by_plain.get(plain, set())
        yield self._by_spelling.get(plain, set()) | self._among(_spellings(written))
        yield self._by_beginning.get(plain, set()) | self._among(_beginnings(written, 1))
        yield self._by_lower_case.get(plain.casefold(), set())

    def _among(self, forms: Iterable[str]) -> set[str]:
        return {name for form in forms for name in self._by_plain.get(form, ())}


def match_names(written: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """The name that each written one means, for those that mean exactly one.

    No name is given to two spellings: the closer takes it, and of two equally close ones neither.
    """
    free, waiting = set(names), set(written)
    matches = {name: name for name in waiting & free}
    if waiting <= free:
        return matches
    index = NameIndex(free)
    searches = {word: index.candidates(word) for word in waiting - free}
    free -= waiting
    while searches and free:
        offers = {word: next(search, None) for word, search in searches.items()}
        open_offers = {word: found & free for word, found in offers.items() if found}
        claims = Counter(name for found in open_offers.values() for name in found)
        for word, found in offers.items():
            if found is None or open_offers.get(word):
                del searches[word]
        for word, found in open_offers.items():
            if len(found) == 1 and claims[name := min(found)] == 1:
                matches[word] = name
        free -= claims.keys()
    return matches


def separated(written: Sequence[str], names: Sequence[str]) -> list[str]:
    """Take `A,B` for two names, unless it is that of one taxon."""
    found = []
    for word in written:
        pieces = [piece.strip() for piece in word.split(",") if piece.strip()]
        is_list = "," in word and word not in names
        if is_list and match_names([word], names):  # it may be either
            is_list = len(match_names(pieces, names)) == len(pieces)
        found += pieces if is_list else [word]
    return list(dict.fromkeys(found))


def find_names(written: Sequence[str], names: Sequence[str], place: str) -> list[str]:
    """The name that each of a setting's names means, or an error that starts with `place`."""
    found = match_names(written, names)
    if unknown := [word for word in written if word not in found]:
        meant = next(filter(None, NameIndex(names).candidates(unknown[0])), set())
        if len(meant) > 1:
            raise UserError(
                f"{place} names '{unknown[0]}', which may be any of "
                f"{listing(map(repr, sorted(meant)), 4)}. Give the whole name."
            )
        if meant:
            raise UserError(f"{place} names '{min(meant)}' in two spellings. Keep one.")
        raise UserError(
            f"{place} names {listing(with_suggestion(word, names) for word in unknown)}, which is "
            "not among the taxa. Use the names that the data have."
        )
    return [found[word] for word in written]


def portable_names(names: Sequence[str]) -> list[str]:
    """Distinct names that IQ-TREE and RAxML read unchanged, and `match_names` traces back."""
    spelled = [_as_iqtree(name) for name in names]
    uses = Counter(spelled)
    return [
        spelling if spelling == name or uses[spelling] == 1 else _with_checksum(name)
        for name, spelling in zip(names, spelled, strict=True)
    ]


def short_names(taxa: Iterable[str], most: int = 24) -> dict[str, str]:
    """A label of its own for each taxon, of at most `most` characters, for figures and prose."""
    if most < 12:
        raise ValueError("a label needs at least 12 characters")
    shown = {name: "".join(c if c.isprintable() else " " for c in name) for name in sorted(taxa)}
    labels = {n: s if len(s) <= most else s[: most - 1] + _ELLIPSIS for n, s in shown.items()}
    for names in _alike(labels):
        ends = _differing_ends([shown[name] for name in names], most // 2)
        for name, end in zip(names, ends, strict=True):
            labels[name] = shown[name][: most - len(end) - 1] + _ELLIPSIS + end
    # The endings may have displaced what told two groups apart.
    numbers = (f"{_ELLIPSIS}#{number}" for number in count(1))
    while groups := _alike(labels):
        for name, end in zip(chain(*groups), numbers, strict=False):
            labels[name] = shown[name][: most - len(end)] + end
    return labels


def taxon_labels(taxa: Collection[str], most: int = 24) -> list[str]:
    """`short_names`, in the taxa's order."""
    short = short_names(taxa, most)
    return [short[name] for name in taxa]


def _alike(labels: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, label in labels.items():
        groups[label].append(name)
    return [names for names in groups.values() if len(names) > 1]


def _differing_ends(names: list[str], width: int) -> list[str]:
    """A piece of each name that tells it from the others, or else its number."""
    ends = [name[-width:] for name in names]
    letters = enumerate(zip(*names, strict=False))
    shared = next((place for place, found in letters if len(set(found)) > 1), 0)
    middles = [name[max(shared - 3, 0) :][: width - 1] + _ELLIPSIS for name in names]
    for pieces in (ends, middles):
        if len(set(pieces)) == len(names):
            return pieces
    return [f"#{number}" for number in range(1, len(names) + 1)]


def _plain(name: str) -> str:
    return re.sub(r"\s", "_", unicodedata.normalize("NFKC", name).translate(_AS_TYPED))


def _as_iqtree(name: str, kept: bytes = b"") -> str:
    """It works on bytes, so an accented letter becomes two underscores."""
    return re.sub(rb"[^\w.|/" + kept + rb"-]", b"_", name.encode(errors="replace")).decode()


def _with_checksum(name: str) -> str:
    return f"{_as_iqtree(name)}_{zlib.crc32(name.encode(errors='replace')):08x}"


def _spellings(name: str) -> set[str]:
    name = name.removeprefix(REVERSED_MARK)
    plain = _plain(name)
    as_r = re.sub(r"[^\w.]", ".", name)
    return {
        plain,
        _as_iqtree(name),
        _as_iqtree(name, kept=b"+"),  # as its later versions do
        _with_checksum(name),
        re.sub(r"[(),:;\[\]']", "_", plain),  # what Newick reserves
        re.sub(r"\W", "_", plain),
        re.sub(r"[\W_]+", "_", re.sub(r"[.)\]]+$", "", plain)),  # runs of punctuation as one
        as_r if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{as_r}",  # R's column names
    }


def _beginnings(name: str, most_words: int) -> set[str]:
    words = name.split()
    lengths = range(1, min(len(words), most_words + 1))
    return {spelling for n in lengths for spelling in _spellings(" ".join(words[:n]))}
