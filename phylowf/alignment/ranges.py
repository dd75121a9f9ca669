"""Lists of sites or taxa, such as `1-300\\3 cytb`, as NEXUS and partition files write them."""

import re
from collections.abc import Mapping

import numpy as np

from phylowf.arrays import Integers
from phylowf.errors import UserError, with_suggestion
from phylowf.files.nexus import QUOTED, unquoted

_WORD = rf"{QUOTED}|[^\s,\\/'-]+"
_WHOLE_WORD = re.compile(rf"({QUOTED}|[^\s,]+)(?!\s*[-\\]|[^\s,])[\s,]*")
_RANGE = re.compile(rf"({_WORD})(?:\s*-\s*({_WORD}))?(?:\s*[\\/]\s*([0-9]{{1,9}}))?[\s,]*")
_THOUSANDS = re.compile(r"(?<![\w\\/])(?:([0-9]{1,9})-)?([0-9]{1,3}),([0-9]{3})(?![0-9])")


class Ranges:
    """Reads lists of `count` things, which may refer to labels and to sets defined earlier.

    A set that cannot be read is an error only for what uses it.
    """

    def __init__(self, count: int, labels: Mapping[str, int] | None = None, what: str = "site"):
        self.count, self._what = count, what
        self._labels = {".": count, **(labels or {})}
        self._labels_by_key = {_key(label): number for label, number in self._labels.items()}
        self._sets: dict[str, Integers | UserError] = {}
        self._names_by_key: dict[str, str] = {}
        self._in_a_set = np.zeros(count, bool)

    def define(self, name: str, text: str, place: str, is_vector: bool = False) -> None:
        """Another block may define a set again, in other capitals too, if it agrees."""
        found: Integers | UserError
        try:
            found = self.read(text, place, self._in_a_set, is_vector)
            self._in_a_set[found] = True
        except UserError as error:
            found = error
        namesake = self._names_by_key.get(_key(name), name)
        if _agree(self._sets.get(namesake), found):
            return
        if not name:
            found = UserError(f"{place} has no name. Give it one.")
        elif name in self._sets:
            found = UserError(f"{place} is defined twice, with different members. Keep one.")
        self._sets[name], self._names_by_key[_key(name)] = found, name

    def sets(self) -> dict[str, Integers]:
        return {name: self._set(name) for name in self._sets}

    def members(self, name: str) -> Integers:
        return self._set(self._names_by_key[_key(name)] if name not in self._sets else name)

    def set_name(self, word: str) -> str | None:
        name = unquoted(word)
        return name if name in self._sets else self._names_by_key.get(_key(name))

    def read(
        self, text: str, place: str, taken: np.ndarray | None = None, is_vector: bool = False
    ) -> Integers:
        """The members, counted from 0. REMAINDER stands for those that are not `taken`."""
        if is_vector:
            return np.flatnonzero(np.array(self.vector(text, place)) != "0")
        text = text.strip().replace("\N{EN DASH}", "-")
        self._refuse_thousands(text, place)
        pieces, position = [np.empty(0, int)], 0
        while position < len(text):
            found = _WHOLE_WORD.match(text, position)
            members = self._named(found[1], taken) if found else None
            if found is None or members is None:
                if not (found := _RANGE.match(text, position)):
                    raise UserError(
                        f"{place}: cannot read {text[position:][:40]!r}. Write a range like "
                        "1-300\\3."
                    )
                members = self._range(found, place)
            pieces.append(members)
            position = found.end()
        return pieces[1] if len(pieces) == 2 else np.unique(np.concatenate(pieces))

    def vector(self, text: str, place: str) -> list[str]:
        """One word or one symbol for each member."""
        for values in (text.split(), list("".join(text.split()))):
            if len(values) == self.count:
                return values
        raise UserError(f"{place}: the vector needs {self.count} values, one per {self._what}.")

    def _set(self, name: str) -> Integers:
        if isinstance(found := self._sets[name], UserError):
            raise found
        return found

    def _named(self, word: str, taken: np.ndarray | None) -> Integers | None:
        if word.isdigit():
            return None
        if name := self.set_name(word):
            return self._set(name)
        if number := self._label(word):
            return np.array([number - 1])
        if word.lower() in ("all", "*"):
            return np.arange(self.count)
        if word.lower() == "remainder" and taken is not None:
            return np.flatnonzero(~taken)
        return None

    def _label(self, word: str) -> int | None:
        number = self._labels.get(unquoted(word)) or self._labels_by_key.get(_key(unquoted(word)))
        return number if number and number <= self.count else None

    def _range(self, found: re.Match[str], place: str) -> Integers:
        first, last = (self._number(word, place) for word in (found[1], found[2] or found[1]))
        step = int(found[3] or 1)
        if not (1 <= first <= last <= self.count and step):
            things = "taxa" if self._what == "taxon" else f"{self._what}s"
            raise UserError(
                f"{place}: the range {found[0].strip(' ,')} does not lie within the alignment's "
                f"{self.count} {things}. Mend it, or use the file made for this alignment."
            )
        return np.arange(first - 1, last, step)

    def _number(self, word: str, place: str) -> int:
        if re.fullmatch("[0-9]{1,12}", word):
            return int(word)
        if number := self._label(word):
            return number
        unknown = with_suggestion(unquoted(word), self._sets)
        raise UserError(f"{place}: {unknown} is no {self._what} or set. Write a range like 1-300.")

    def _refuse_thousands(self, text: str, place: str) -> None:
        for found in _THOUSANDS.finditer(text):
            first, before, after = found.groups()
            if int(before + after) <= self.count or int(first or 0) >= int(before):
                raise UserError(
                    f"{place}: '{before},{after}' may be {before + after}, or {before} and "
                    f"{after}. Write numbers without a separator, and a space after a comma."
                )


def _agree(first: object, second: object) -> bool:
    is_read = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
    return is_read and np.array_equal(np.asarray(first), np.asarray(second))


def _key(name: str) -> str:
    """NEXUS ignores case, and reads an underscore as a space."""
    return name.casefold().replace(" ", "_")
