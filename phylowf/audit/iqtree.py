"""A run of IQ-TREE 2 or 3: its report `.iqtree`, with `.treefile`, `.best_model.nex` and `.log`."""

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
from phylowf.audit.merging import unmerged
from phylowf.errors import UserError
from phylowf.files.text import read_text

REPORT = ".iqtree"

_OTHER_DATA = {
    "binary": "binary", "BIN": "binary", "morphological": "morphological",
    "MORPH": "morphological", "MULTI": "multistate", "PoMo": "PoMo", "POMO": "PoMo",
}  # fmt: skip
_CODONS = "It had a codon model. phylowf has none, and takes these sites as DNA."


def read_iqtree(prefix: Path) -> FinishedRun:
    """The run whose report is `<prefix>.iqtree`. IQ-TREE writes that last."""
    path, log = Path(f"{prefix}{REPORT}"), Path(f"{prefix}.log")
    report = read_text(path)
    logged = read_text(log) if log.exists() else ""
    command = first_match(r"^Command:(.*)", logged)
    program = first_match(r"\A(IQ-TREE \S+)", report)
    if not program or "Log-likelihood of the tree" not in report:
        raise UserError(f"{path}: this is not the whole report of an IQ-TREE run with one tree.")
    if "Topology-unlinked partition model" in report:
        raise UserError(f"{path}: each partition has its own tree. Audit a run that has one tree.")

    kinds = _kinds_of_data(report)
    if other := next(filter(None, map(_OTHER_DATA.get, kinds)), None):
        raise UserError(f"{path}: the run has {other} data, and phylowf takes DNA and protein.")
    if _option(command, "-st|--seqtype").startswith("NT2AA"):
        raise UserError(f"{path}: the run translated its DNA. Use `phylowf run --analyse all.aa`.")
    has_codons = "CODON" in map(str.upper, kinds)
    partitions = _partitions(prefix, report, command, [k in ("AA", "amino-acid") for k in kinds])
    partitions = unmerged(partitions, logged)
    constant = [int(count) for count in re.findall(r"\d+", _option(command, "-fconst"))]
    sites = first_match(r"^Input data: .* (\d+) \S+ sites", report)
    support, field, scale = _support(report)
    score = first_match(r"^Log-likelihood of the tree: (-?\d+\.?\d*)", report)
    return FinishedRun(
        program,
        prefix,
        first_match(r"^Input file name: (.*)", report) or None,
        partitions,
        int(sites) - sum(constant) if sites and not has_codons else None,
        # The report's own tree lacks the sequences that were set aside as identical.
        with_one_support(read_text(f"{prefix}.treefile"), field, scale),
        support,
        float(score) if score else None,
        list(filter(None, _option(command, "-o").split(","))),
        constant,
        [*[_CODONS] * has_codons, *_notes(report, command, len(partitions) > 1)],
    )


def _option(command: str, names: str) -> str:
    return first_match(rf"\s(?:{names}) (\S+)", command)


def _kinds_of_data(report: str) -> list[str]:
    """Of each partition. The table has the names before the kinds, or from version 2.1 last."""
    rows = re.findall(r"^ *\d+\s(?:.*?\s)??(\S+)(?:\t\d+){6}", report, re.MULTILINE)
    return rows or [first_match(r"^Input data: .* (\S+) sites", report)]


def _partitions(prefix: Path, report: str, command: str, is_protein: list[bool]) -> list[Partition]:
    table = first_match(r"^ +ID +Model +(?:Speed|TreeLen) +Parameters\n((?:.+\n)+)", report)
    if not table:
        model = first_match(r"^(?:Mixture m|M)odel of substitution: (.*)", report)
        # With frequencies by site, only the command names the mixture that they came from.
        profiles = first_match(r"(\+C\d0)\b", _option(command, "-m")) if "+SSF" in model else ""
        model = _short(model).replace("+SSF", f"{profiles}+SSF")
        files = first_match(r"^Input file name: (.*,.*)", report)
        return [_partition("all", f"{files}:", model, is_protein[0])]
    models = [_short(row.split()[1]) for row in table.splitlines()]
    paths = [Path(f"{prefix}.best_{kind}.nex") for kind in ("model", "scheme")]
    path = next(filter(Path.exists, paths), paths[0])
    charsets = re.findall(r"^ *charset (.+?) = (.*);", read_text(path), re.MULTILINE)
    if not len(charsets) == len(models) == len(is_protein):
        raise UserError(f"{path}: these are not the {len(models)} partitions of the run's report.")
    rows = zip(charsets, models, is_protein, strict=True)
    return [_partition(name, listed, model, kind) for (name, listed), model, kind in rows]


def _partition(name: str, listed: str, model: str, is_protein: bool) -> Partition:
    """From `[files:] [kind of data,] ranges`."""
    files, _, ranges = listed.rpartition(":")
    ranges = re.sub(r"^\s*[A-Z]\w*(,|\s|$)", "", ranges).strip()
    paths = [path.strip() for path in files.split(",") if path.strip()]
    return Partition(name, model, is_protein, ranges.strip("*"), paths)


def _short(model: str) -> str:
    """The report lists every class of a profile mixture, where the user wrote `LG+C20+F`."""
    if not (found := re.fullmatch(r"(.*)MIX\{(.*(C\d0)pi.*)\}(.*)", model)):
        return model
    before, classes, profiles, after = found.groups()
    matrix = (before or classes).partition("+")[0]
    has_own_class = any("pi" not in own for own in classes.split(","))
    return f"{matrix}+{profiles}{'+F' * has_own_class}{after}"


def _support(report: str) -> tuple[str, int, float]:
    """The kind of support to keep, its place in a label, and what makes it a percentage.

    The place counts from the end, because a node's name may come first.
    """
    legend = first_match(r"^Numbers in parentheses are(.*)", report.partition("CONSENSUS TREE")[0])
    if resampling := first_match(r"((?:ultrafast|standard) \w+)", legend):
        return resampling, -1, 1
    if "SH-aLRT" in legend:
        return "SH-aLRT", -1 - legend.count("/"), 1
    kinds = re.findall(r"(aBayes|parametric aLRT)", legend)
    return (kinds[-1], -1, 100) if kinds else ("", 0, 1)


def _notes(report: str, command: str, is_partitioned: bool) -> list[str]:
    lengths = {"Edge-linked-equal": "equal", "Edge-unlinked": "unlinked"}
    notes = [OWN_LENGTHS.format(w) for k, w in lengths.items() if is_partitioned and k in report]
    if re.search(r"partition model with .*joint", report):
        notes.append("Its partitions shared parameters. phylowf estimates each partition's own.")
    if _option(command, "-g"):
        notes.append(CONSTRAINED)
    if re.search(r"\{[\d.]", _option(command, "-m")):
        notes.append("It fixed some of the model's parameters. phylowf estimates them all.")
    return notes
