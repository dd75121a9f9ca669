"""NCBI's genetic codes, and the names that other programs give them."""

import re
from collections.abc import Mapping

GeneticCode = int | Mapping[str, int]  # one for all loci, or those of some loci

NUMBERS = (*range(1, 7), *range(9, 17), *range(21, 34))

# As MrBayes, PAUP*, Mesquite, DnaSP and MEGA write them, in lower case and without punctuation.
_NAMES = {
    1: "universal universalext standard nuclearuniversal",
    2: "vertmt vertebrate mtdnamam mtdnamamext vertebratemitochondrial",
    3: "yeast mtdnayeast yeastmitochondrial",
    4: "mycoplasma spiroplasma moldmitochondrial protozoanmitochondrial coelenteratemitochondrial",
    5: "invermt metmt mtdnadros mtdnadrosext invertebratemitochondrial",
    6: "ciliate ciliates ciliatenuclear dasycladaceannuclear hexamitanuclear",
    9: "echinoderm echinodermmitochondrial flatwormmitochondrial",
    10: "euplotid euplotidnuclear",
    11: "bacterial bacterialplastid plantplastid",
    12: "alternativeyeastnuclear",
    13: "ascidianmitochondrial",
}
_BY_NAME = {name: number for number, names in _NAMES.items() for name in names.split()}


def code_named(name: str) -> int | None:
    return _BY_NAME.get(re.sub("[^a-z]", "", name.lower()))


def stop_codons(number: int) -> list[str]:
    """In a few codes a codon stops only at a gene's end, and within it is an amino acid."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id  # the Snakefile reads this module

    table = unambiguous_dna_by_id[number]
    return [codon for codon in table.stop_codons if codon not in table.forward_table]
