"""A run of RAxML-NG: `.raxml.bestModel`, its tree with or without support, and `.raxml.log`."""

import re
from pathlib import Path

from phylowf.audit.finished import (
    CONSTRAINED,
    OWN_LENGTHS,
    FinishedRun,
    Partition,
    first_match,
    with_one_support,
)
from phylowf.errors import UserError
from phylowf.files.text import read_text

BEST_MODEL = ".raxml.bestModel"

_SUPPORTS = {"support": "bootstrap", "supportFBP": "bootstrap", "supportTBE": "transfer bootstrap"}
_OF_DNA = re.compile(r"DNA|F81|GTR|HKY|JC|K8[01]|SYM|TIM|TN93|TPM|TRN|TVM", re.IGNORECASE)
# `.bestModel` gives estimates as if the user had fixed them. A partition's rate needs no term.
_TERMS = {"FU": "FO", "IU": "I", "IC": "I", "B": "", "BU": "", "ASC_STAM": ""}


def read_raxml(prefix: Path) -> FinishedRun:
    """The run whose model is in `<prefix>.raxml.bestModel`."""
    path, log = Path(f"{prefix}{BEST_MODEL}"), _log(prefix)
    models = read_text(path)
    lines = [re.fullmatch(r"([^,]+),(.+?)=(.+)", line) for line in models.strip().splitlines()]
    if not all(lines):
        raise UserError(f"{path}: a line is not like 'GTR+G4m, gene = 1-300'. Copy the file again.")
    partitions = [
        Partition(line[2].strip(), _model(line[1], path), not _OF_DNA.match(line[1]), line[3])
        for line in filter(None, lines)
    ]
    tree, support = _tree(prefix, log)
    sites = first_match(r"Loaded alignment with \d+ taxa and (\d+) sites", log)
    score = first_match(r"^Final LogLikelihood: (-?\d+\.?\d*)", log)
    counts = [found.split("/") for found in re.findall(r"ASC_STAM\{([\d/]+)\}", models)]
    return FinishedRun(
        " ".join(filter(None, ["RAxML-NG", first_match(r"^RAxML-NG v\. (\S+)", log)])),
        prefix,
        _alignment(prefix, log),
        partitions,
        int(sites) if sites else None,
        tree,
        support,
        float(score) if score else None,
        list(filter(None, first_match(r"^ +outgroup taxa: (.*)", log).split(","))),
        [sum(map(int, base)) for base in zip(*counts, strict=False)],
        _notes(log, len(partitions) > 1),
    )


def _log(prefix: Path) -> str:
    path = Path(f"{prefix}.raxml.log")
    return read_text(path) if path.exists() else ""


def _alignment(prefix: Path, log: str) -> str:
    """Unless it was given another, a run takes the alignment's name for its prefix."""
    binary = first_match(r"(?:binary alignment from file: |--msa )(\S+)\.raxml\.rba\b", log)
    if binary:  # an earlier run made it, whose log names the text
        prefix = prefix.with_name(Path(binary).name)
        log = _log(prefix)
    return first_match(r"Reading alignment from file: (.*)", log) or binary or prefix.name


def _model(written: str, path: Path) -> str:
    matrix, *terms = re.sub(r"\{[^}]*\}|\s", "", written).split("+")
    if re.match("BIN|MULTI|G[TP](10|16)", matrix):
        raise UserError(f"{path}: {matrix} is no model of DNA or protein, which phylowf takes.")
    terms = [re.sub(r"^(G\d+)m$", r"\1", _TERMS.get(term, term)) for term in terms]
    # Its TIM1 to TIM3 have equal frequencies, where IQ-TREE's of those names do not.
    is_equal = re.fullmatch(r"TIM\d", matrix) and not any(term[:1] == "F" for term in terms)
    return "+".join(filter(None, [matrix, "FE" if is_equal else "", *terms]))


def _tree(prefix: Path, log: str) -> tuple[str, str]:
    """With the kind of its support."""
    for ending, kind in _SUPPORTS.items():
        if (path := Path(f"{prefix}.raxml.{ending}")).exists():
            tree = read_text(path)
            values = re.findall(r"\)(\d+\.?\d*)", tree)
            are_shares = any("." in value for value in values) and max(map(float, values)) <= 1
            is_transfer = are_shares and "Transfer Bootstrap" in log
            kind = _SUPPORTS["supportTBE"] if is_transfer else kind
            return with_one_support(tree, 0, 100 if are_shares else 1), kind
    return with_one_support(read_text(f"{prefix}.raxml.bestTree"), 0), ""


def _notes(log: str, is_partitioned: bool) -> list[str]:
    linkage = first_match(r"^ +branch lengths: (linked|unlinked)", log)
    notes = [OWN_LENGTHS.format("equal" if linkage == "linked" else linkage)]
    notes = notes if linkage and is_partitioned else []
    if first_match(r"^ +topological constraint: (.*)", log):
        notes.append(CONSTRAINED)
    if first_match(r"^ +site weights: (.*)", log):
        notes.append("It weighted its sites. phylowf counts each once.")
    if re.search(r"^Model: \S*\{", log, re.MULTILINE) and "ASC_STAM" not in log:
        notes.append("It fixed some of the model's parameters. phylowf estimates them all.")
    return notes
