"""The sample behind each header of a locus's file, as phylogenomic pipelines write them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from phylowf.files.names import REVERSED_MARK

Named = dict[str, dict[str, str]]  # for each locus, the name that each of its headers stands for

_MARKS = "|@_-.:#/ "  # between the fields of a header
_BUSCO = r"[0-9]+at[0-9]+"
_ORTHOGROUP = re.compile(r"OG[0-9]{5,}|N[0-9]+\.HOG[0-9]+")
_DATABASES = {"gi", "gb", "emb", "dbj", "ref", "sp", "tr", "lcl", "gnl", "jgi", "ENA"}
# Words with which genes' identifiers begin, and species' names do not end.
_GENE_WORD = re.compile(
    r"[ANWXY]P|[NX][MR]|TRINITY|NODE|(?i:gene|cds|rna|transcript|contig|scaffold|locus|prot(ein)?)"
)


class Catalogue(NamedTuple):
    """What OrthoFinder's own files say: its species, and the species of each gene."""

    species: Sequence[str] = ()
    species_of: Mapping[tuple[str, str], str] = {}  # by orthogroup and gene


def sample_names(
    headers: Mapping[str, Sequence[str]], catalogue: Catalogue
) -> tuple[Named, list[str]]:
    """Take the locus's name and the gene's identifier out of each header.

    Returns:
        The names, which several headers of one locus may share, and what to tell the user.
    """
    named = {locus: {header: header for header in own} for locus, own in headers.items()}
    if len(named) < 2:
        return named, []
    for step in (lambda n: _as_catalogued(n, catalogue), _without_loci, _by_field, _by_prefix):
        named = step(named)
    changed = ((old, new) for own in named.values() for old, new in own.items() if old != new)
    if not (example := next(changed, None)):
        return named, []
    return named, [
        f"The samples' names were taken from the headers: {example[0]!r} is {example[1]!r}."
    ]


def _spread(named: Named) -> Counter[str]:
    """In how many loci each name is."""
    return Counter(name for own in named.values() for name in set(own.values()))


def _are_unjoined(named: Named) -> bool:
    spread = _spread(named)
    return 2 * sum(count == 1 for count in spread.values()) > spread.total()


def _as_catalogued(named: Named, catalogue: Catalogue) -> Named:
    """OrthoFinder puts the species before a gene's identifier, with `_` for dots and spaces."""
    prefixes = {re.sub(r"[. ]", "_", name): name for name in catalogue.species}

    def species(locus: str, header: str) -> str:
        gene, orthogroup = header.split()[0], _ORTHOGROUP.match(locus)
        if orthogroup and (listed := catalogue.species_of.get((orthogroup[0], gene))):
            return listed
        starts = (re.sub(r"[. ]", "_", gene[: mark.start()]) for mark in re.finditer("_|$", gene))
        return next((prefixes[s] for s in reversed([*starts]) if s in prefixes), header)

    if not prefixes:
        return named
    return {locus: {h: species(locus, h) for h in own} for locus, own in named.items()}


def _without_loci(named: Named) -> Named:
    """As in BUSCO's `Aus|12at2759`, PHYLUCE's `uce-7_aus |uce-7` and HybPiper's `Aus-4471`."""
    spread, found = _spread(named), {}
    for locus, own in named.items():
        found[locus] = own
        # A file's name may go on after the locus's, as in `4471_supercontig.trimmed`.
        ends = [mark.start() for mark in re.finditer(rf"(?<=.)[{re.escape(_MARKS)}]|$", locus)]
        for word in [*(re.escape(locus[:end]) for end in reversed(ends)), _BUSCO]:
            rests = {h: _beside(word, name) for h, name in own.items() if spread[name] == 1}
            if 2 * sum(map(bool, rests.values())) > len(own):
                found[locus] = own | {header: rest for header, rest in rests.items() if rest}
                break
    # A sample's own name may hold a locus's by chance, and then nothing is gained.
    return found if len(_spread(found)) < len(spread) or _are_unjoined(named) else named


def _beside(word: str, name: str) -> str:
    """What stands before the word's last place in a name or, if it begins the name, after it."""
    mark = f"[{re.escape(_MARKS)}]"
    name = name.removeprefix(REVERSED_MARK)
    if opening := re.match(rf"{word}{mark}+(.+?)(?:{mark}+{word})?$", name):
        return opening[1]
    closing = re.match(rf"(.+?){mark}+{word}(\.main|\.[0-9]+)?(?:{mark}|$)(?!.*{word})", name)
    return closing[1] + (closing[2] or "") if closing else ""


def _by_field(named: Named) -> Named:
    """`Aus|gene7` and `Aus@gene7`, or the same with the sample last."""
    if not _are_unjoined(named):
        return named

    def field(name: str, place: int) -> str:
        fields = re.split("[|@]", name.removeprefix(REVERSED_MARK))
        return fields[place].strip() or name if len(fields) > 1 else name

    for place in (0, -1):
        found = {k: {h: field(n, place) for h, n in own.items()} for k, own in named.items()}
        spread = _spread(found)
        if len(spread) > 2 and _DATABASES.isdisjoint(spread) and not _are_unjoined(found):
            return found
    return named


def _by_prefix(named: Named) -> Named:
    """OrthoFinder's `Aus_alba_gene7`, where none of its files lists the species."""
    if not (all(map(_ORTHOGROUP.match, named)) and _are_unjoined(named)):
        return named
    genes = [(k, h, n.split()[0].split("_")) for k, own in named.items() for h, n in own.items()]
    found = {locus: dict(own) for locus, own in named.items()}
    waiting = [(1, group) for group in _by_word([g for g in genes if len(g[2]) > 1], 0).values()]
    while waiting:
        depth, group = waiting.pop()
        if branches := _species_within(group, depth):
            waiting += [(depth + 1, branch) for branch in branches]
            group = [gene for gene in group if len(gene[2]) <= depth + 1]
        for locus, header, words in group:
            found[locus][header] = "_".join(words[:depth])
    return named if _are_unjoined(found) else found


_Gene = tuple[str, str, list[str]]  # its locus, its header and the words of its name


def _by_word(genes: list[_Gene], depth: int) -> dict[str, list[_Gene]]:
    groups = defaultdict(list)
    for gene in genes:
        groups[gene[2][depth]].append(gene)
    return groups


def _species_within(genes: list[_Gene], depth: int) -> list[list[_Gene]]:
    """The genes by their next word, if that still belongs to the species' name.

    It does if all have the same, if it is an epithet, or if the groups that it makes have a gene
    each in the same loci, as strains would. The last word is always the gene's.
    """
    branches = _by_word([gene for gene in genes if len(gene[2]) > depth + 1], depth)
    if not branches or any(map(_GENE_WORD.fullmatch, branches)):
        return []
    groups = list(branches.values())
    are_epithets = all(re.fullmatch("[a-z]{2,}", word) for word in branches)
    loci = [len({gene[0] for gene in group}) for group in groups]
    loci_in_all = len({gene[0] for gene in genes})
    are_strains = min(loci) > 1 and sum(loci) - loci_in_all >= min(loci) / 2
    is_shared = len(groups) == 1 and len(groups[0]) == len(genes)
    return groups if is_shared or are_epithets or are_strains else []
