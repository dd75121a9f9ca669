"""What NEXUS commands say about sites and taxa, in whichever block they stand."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from phylowf.alignment.declarations import Declarations, names_a_model, unused_note
from phylowf.alignment.genetic_codes import code_named
from phylowf.alignment.layout import Layout, Loci
from phylowf.alignment.loci import layout_of_sets
from phylowf.alignment.ranges import Ranges
from phylowf.arrays import Integers
from phylowf.errors import UserError, listing
from phylowf.files.limits import MOST_LOCI, check_limit
from phylowf.files.nexus import QUOTED, Command, options, unquoted, words

_DEFINITION = re.compile(
    rf"(?s)(\*?)\s*({QUOTED}|[^=(]*)\s*(?:\(((?:{QUOTED}|[^()'])*)\))?\s*=(.*)"
)
# IQ-TREE lets a file and a data type stand before the sites.
_FILE_AND_TYPE = re.compile(
    r"(?is)\s*(?:(?P<file>[^:=']*):)?\s*"
    r"(?:(?P<kind>(?:DNA|AA|PROT|NT2AA|CODON|BIN|MORPH)\d*)\s*,)?(?P<sites>.*)"
)
_ANALYSES = {"mcmc", "ss", "hsearch", "hs", "bandb", "alltrees", "bootstrap", "jackknife", "nj"}
_ABBREVIATED = ("exclude", "include", "delete", "undelete", "restore", "weights", "assume")


class _Definition(NamedTuple):
    name: str
    text: str
    is_default: bool  # it has a star
    is_vector: bool
    place: str


class NexusSets:
    def __init__(self, commands: Sequence[Command], column_count: int, source: str) -> None:
        self._commands = [command._replace(keyword=_in_full(command)) for command in commands]
        self._source = source
        self._sites = Ranges(column_count, _site_labels(commands))
        self._files: set[str] = set()
        self._types: list[tuple[str, _Definition]] = []
        charsets = list(self._definitions("charset", "locus"))
        check_limit(source, len(charsets), MOST_LOCI, "loci")
        for charset in charsets:
            parts = _FILE_AND_TYPE.match(charset.text)
            assert parts is not None
            text = parts["sites"]
            if parts["kind"]:
                self._types.append((parts["kind"], charset))
            if parts["file"]:
                self._files.add(parts["file"].strip())
                text = text.strip() or "all"
            self._sites.define(charset.name, text, charset.place, charset.is_vector)

    def layout(self) -> Layout:
        """The loci, the other sets, the codon positions and the excluded columns."""
        if len(self._files) > 1:
            raise UserError(
                f"{self._source}: the sets count their sites in different files "
                f"({listing(sorted(self._files), 3)}). Give the folder of those files as "
                "`alignment`, without `partitions`."
            )
        sets, declared = self._sites.sets(), Declarations(self._sites.count, self._source)
        for kind, charset in self._types:
            declared.add_model(kind, self._sites.members(charset.name), charset.place)
        chosen, notes = self._partition(declared)
        unknown = []
        for name, columns in self._codes(chosen):
            if number := code_named(name):
                declared.add_code(number, columns)
            else:
                unknown.append(f"the genetic code '{name[:40]}' (see the setting `genetic_code`)")
        notes += unused_note(self._source, unknown)
        return declared.added_to(
            layout_of_sets(
                self._sites.count, sets, chosen, self._positions(), self.excluded(), notes
            )
        )

    def excluded(self) -> Integers:
        """The columns that are left out once every command has been obeyed, in order."""
        eliminated, excluded, weightless = np.zeros((3, self._sites.count), bool)
        for command in self._changing("eliminate exclude include exset wtset weights wts assume"):
            place = self._place(command)
            if command.keyword == "eliminate":
                eliminated[self._sites.read(command.text, place)] = True
            elif command.keyword in ("exclude", "include"):
                _switch(excluded, command.keyword == "exclude", command.text, self._sites, place)
            elif command.keyword in ("weights", "wts"):
                self._weigh(weightless, _Definition("", command.text, True, False, place))
            for exset in self._put_in_force(command, "exset"):
                excluded[:] = False
                excluded[self._sites.read(exset.text, place, is_vector=exset.is_vector)] = True
            for wtset in self._put_in_force(command, "wtset"):
                weightless[:] = False
                self._weigh(weightless, wtset)
        columns = np.flatnonzero(eliminated | excluded | weightless)
        if len(columns) == self._sites.count:
            raise UserError(f"{self._source}: the file excludes every site. Mend its exclusions.")
        return columns

    def deleted(self, taxa: Sequence[str]) -> tuple[str, ...]:
        """Args: taxa: In the order in which the file numbers them."""
        if not (commands := list(self._changing("delete undelete restore"))):
            return ()
        ranges = Ranges(len(taxa), {name: n for n, name in enumerate(taxa, 1)}, "taxon")
        for taxset in self._definitions("taxset", "TAXSET"):
            ranges.define(taxset.name, taxset.text, taxset.place, taxset.is_vector)
        deleted = np.zeros(len(taxa), bool)
        for command in commands:
            _switch(
                deleted, command.keyword == "delete", command.text, ranges, self._place(command)
            )
        return tuple(compress(taxa, deleted))

    def _place(self, command: Command) -> str:
        return f"{self._source}, line {command.line}, {command.keyword.upper()}"

    def _changing(self, keywords: str) -> Iterator[Command]:
        """Those commands, unless they give the file's own analyses different data."""
        analysed = False
        for command in self._commands:
            analysed = analysed or command.keyword in _ANALYSES
            if command.keyword in keywords.split():
                if analysed:
                    raise UserError(
                        f"{self._place(command)}: this changes the data after an analysis, so the "
                        "file describes more than one dataset. Keep the commands for one of them."
                    )
                yield command

    def _definitions(self, keyword: str, called: str = "") -> Iterator[_Definition]:
        return (self._definition(c, called) for c in self._commands if c.keyword == keyword)

    def _definition(self, command: Command, called: str = "") -> _Definition:
        if not (parts := _DEFINITION.match(command.text)):
            raise UserError(
                f"{self._place(command)}: cannot read {command.text[:60]!r}. Write a name, '=' "
                "and the sites, as in 'charset gene = 1-300;'."
            )
        name = unquoted(parts[2].strip())
        place = f"{self._source}, {called or command.keyword.upper()} '{name}'"
        return _Definition(
            name, parts[4], bool(parts[1]), "vector" in options(parts[3] or ""), place
        )

    def _put_in_force(self, command: Command, keyword: str) -> list[_Definition]:
        """A set of assumptions holds if it has a star, or once PAUP's ASSUME names it."""
        if command.keyword == keyword:
            definition = self._definition(command)
            return [definition] if definition.is_default else []
        if command.keyword == "assume" and (name := options(command.text).get(keyword)):
            named = [d for d in self._definitions(keyword) if d.name.lower() == name.lower()]
            if not named:
                raise UserError(f"{self._place(command)}: there is no {keyword.upper()} '{name}'.")
            return named[-1:]
        return []

    def _weigh(self, weightless: np.ndarray, weights: _Definition) -> None:
        for weight, _, columns in self._parts(weights):
            if not re.fullmatch(r"[01](\.0*)?", weight):
                raise UserError(
                    f"{weights.place}: phylowf counts every site once, and cannot obey the weight "
                    f"'{weight[:20]}'. Remove the command, or its star."
                )
            weightless[columns] = weight.startswith("0")

    def _parts(self, definition: _Definition) -> Iterator[tuple[str, str | None, Integers]]:
        """Of `label: sites, ...`: each label, the set that the sites name if any, and the sites."""
        if definition.is_vector:
            values = self._sites.vector(definition.text, definition.place)
            labels = np.array(values)
            for label in dict.fromkeys(values):
                yield label, None, np.flatnonzero(labels == label)
            return
        # IQ-TREE puts a model's parameters and a locus's rate in braces.
        text = re.sub(rf"({QUOTED})|\{{[^{{}}]*\}}", r"\1", definition.text)
        taken = np.zeros(self._sites.count, bool)
        for part in re.findall(rf"(?:{QUOTED}|[^,])+", text):
            if not part.strip():
                continue
            found = re.fullmatch(rf"(?s)\s*(?:({QUOTED}|[^:]*)\s*:)?(.*)", part)
            assert found is not None
            listed = found[2].strip()
            name = self._sites.set_name(listed)
            if name:  # in quotes, since IQ-TREE leaves spaces and numbers bare
                listed = "'" + name.replace("'", "''") + "'"
            columns = self._sites.read(listed, definition.place, taken)
            taken[columns] = True
            yield unquoted((found[1] or "").strip()), name, columns

    def _partition(self, declared: Declarations) -> tuple[Loci | None, list[str]]:
        """The one that has a star or that MrBayes is told to use, or else the first."""
        partitions = list(self._definitions("charpartition"))
        for counted in self._definitions("partition"):  # MrBayes gives the number of parts first
            partitions.append(counted._replace(text=re.sub(r"^\s*\d+\s*:", "", counted.text)))
        if not partitions:
            return None, []
        settings = (options(c.text) for c in self._commands if c.keyword == "set")
        used = [setting["partition"].lower() for setting in settings if "partition" in setting]
        marked = [p for p in partitions if p.name.lower() in used[-1:]]
        marked = marked or [p for p in partitions if p.is_default]
        chosen, notes = marked[-1] if marked else partitions[0], []
        if not marked and len(partitions) > 1:
            notes.append(
                f"The loci are those of the first partition, '{chosen.name}'. To use "
                f"{listing((repr(p.name) for p in partitions[1:]), 3)}, put a star before its name."
            )
        loci: Loci = {}
        for number, (label, set_name, columns) in enumerate(self._parts(chosen), 1):
            name = set_name or label
            if not name or name in loci:
                name = f"{name or chosen.name}_{number}"
            loci[name] = columns
            if set_name and label != set_name and names_a_model(label):
                declared.add_model(label, columns, chosen.place)
        check_limit(self._source, len(loci), MOST_LOCI, "loci")
        return loci, notes

    def _codes(self, loci: Loci | None) -> Iterator[tuple[str, Integers]]:
        """The genetic codes of a CODESET, and those that MrBayes's LSET gives the loci."""
        if found := list(self._definitions("codeset")):
            chosen = next((d for d in reversed(found) if d.is_default), found[0])
            yield from ((label, columns) for label, _, columns in self._parts(chosen))
        everything, parts = np.arange(self._sites.count), list((loci or {}).values())
        for command in self._commands:
            if command.keyword == "lset" and (name := options(command.text).get("code")):
                listed = re.search(r"(?i)applyto\s*=\s*\(([^)]*)\)", command.text)
                if not (listed and parts):
                    yield name, everything
                    continue
                numbers = Ranges(len(parts), what="part").read(listed[1], self._place(command))
                yield from ((name, parts[number]) for number in numbers)

    def _positions(self) -> tuple[Integers, ...]:
        found = list(self._definitions("codonposset"))
        if not found:
            return ()
        chosen = next((d for d in reversed(found) if d.is_default), found[0])
        positions = np.zeros(self._sites.count, np.int8)
        for label, _, columns in self._parts(chosen):
            if label.upper() not in ("1", "2", "3", "N", "?"):
                raise UserError(f"{chosen.place}: '{label}' is none of 1, 2, 3, N and ?.")
            positions[columns] = int(label) if label.isdigit() else 0
        return tuple(np.flatnonzero(positions == n) for n in (1, 2, 3)) if positions.any() else ()


def _in_full(command: Command) -> str:
    """PAUP and MrBayes take the beginning of a command for the whole."""
    if command.block in ("paup", "mrbayes") and len(command.keyword) >= 3:
        return next((k for k in _ABBREVIATED if k.startswith(command.keyword)), command.keyword)
    return command.keyword


def _switch(flags: np.ndarray, value: bool, text: str, ranges: Ranges, place: str) -> None:
    """Set the listed flags. With PAUP's `/only`, all others get the opposite."""
    listed, *modifiers = re.split(r"(?i)/\s*(?=only|prune|cleartrees|condense)", text)
    if "only" in " ".join(modifiers).lower():
        flags[:] = not value
    flags[ranges.read(listed, place)] = value


def _site_labels(commands: Sequence[Command]) -> dict[str, int]:
    labels: dict[str, int] = {}
    for command in commands:
        if command.keyword in ("charlabels", "charstatelabels"):
            numbered = re.findall(rf"(?:^|,)\s*([0-9]{{1,9}})\s+({QUOTED}|[^\s,/]+)", command.text)
            if command.keyword == "charstatelabels" or len(numbered) > 1:
                labels |= {unquoted(label): int(number) for number, label in numbered}
            else:
                labels |= {label: n for n, label in enumerate(words(command.text), 1)}
    return labels
