"""The flags of `phylowf run` and `phylowf audit`. Every setting of a dataset is one."""

import argparse
import re
import shlex
from collections.abc import Mapping
from typing import Any

import yaml

from phylowf.errors import UserError
from phylowf.workflow.registry import FILE_SETTINGS
from phylowf.workflow.schema import DATASET_KEYS, SCHEMA, comma_separated

_ABOUT = {
    "run": "Infer the tree of an alignment, and say which of its clades can be trusted.",
    "audit": "Say which clades of a finished IQ-TREE or RAxML-NG run can be trusted. Its "
    "alignment, partitions, models, tree and supports are read from its files.",
}
_EXAMPLES = {
    "run": "genes.fasta --partitions genes.nex --outgroup A,B --clade insects=Apis,Bombyx",
    "audit": "myrun --outgroup A --clade insects=Apis,Bombyx",
}
_USUAL = "outgroup", "partitions", "codon_start", "trees", "models", "exclude", "stages"
_NO_FLAGS = "alignment", "distances", "download", "clades"
_SINGULARS = {"trees": "--tree", "models": "--model"}


def parser_of(command: str) -> argparse.ArgumentParser:
    subject = "ALIGNMENT" if command == "run" else "PREFIX"
    parser = argparse.ArgumentParser(
        f"phylowf {command}",
        usage=f"%(prog)s {subject} [options] [-- Snakemake's options]",
        description=_ABOUT[command],
        epilog=f"Example: phylowf {command} {_EXAMPLES[command]}",
        allow_abbrev=False,
    )
    if command == "run":
        parser.add_argument("alignment", metavar=subject, help="a file, or a folder of loci")
    else:
        about = "the run's prefix, one of its files, or its folder"
        parser.add_argument("prefix", metavar=subject, help=about)
        parser.add_argument("--alignment", metavar="PATH", help="where its alignment is now")
    _add_run_flags(parser)
    usual = parser.add_argument_group("the analysis")
    usual.add_argument(
        "--clade",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="a group of taxa to test; give it once for each group",
    )
    further = parser.add_argument_group(
        "further settings",
        "Lists take commas. Other values are written as in YAML: --codon-start '{cox1: 2}'.",
    )
    for key in dict.fromkeys([*_USUAL, *DATASET_KEYS]):
        if key not in _NO_FLAGS:
            _add_setting(usual if key in _USUAL else further, key)
    return parser


def _add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--results", default="results", metavar="FOLDER", help="for the output (default: results)")
    add("--name", help="the dataset's name there (default: that of its file)")
    add("-c", "--cores", type=_cores, metavar="N", help="the most to use (default: all)")
    add("--seed", metavar="N", help="fixes every random choice (default: 1)")
    add("--slurm", action="store_true", help="submit the jobs to a Slurm cluster")
    add("-n", "--dry-run", action="store_true", help="check the input, and run nothing")
    add("--full-log", action="store_true", help="show Snakemake's whole log")


def _cores(text: str) -> str:
    if not re.fullmatch(r"all|[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of cores")
    return text


def _add_setting(group: Any, key: str) -> None:
    rule = _rule(key)
    about, default = rule["description"], rule.get("default")
    if key == "stages":
        about, default = "further analyses, beside those that the verdict needs", None
    if choices := rule.get("enum") or rule.get("items", {}).get("enum"):
        about += f": {', '.join(map(str, choices))}" if len(choices) < 12 else ""
    if default and rule.get("type") != "boolean":
        about += f" (default: {','.join(default) if isinstance(default, list) else default})"
    flags = [*filter(None, [_SINGULARS.get(key)]), f"--{key.replace('_', '-')}"]
    options: dict[str, Any] = {"action": "append", "metavar": _placeholder(key)}
    if rule.get("type") == "boolean":
        options = {"action": argparse.BooleanOptionalAction}
    group.add_argument(*flags, dest=key, help=about.replace("%", "%%"), **options)


def _rule(key: str) -> dict[str, Any]:
    rule = DATASET_KEYS[key]
    return {**SCHEMA["$defs"].get(rule.get("$ref", "").rpartition("/")[2], {}), **rule}


def _placeholder(key: str) -> str:
    kinds = _rule(key).get("type", "")
    if key in FILE_SETTINGS:
        return "FILE"
    if kinds == "array":
        return "A,B"
    return "N" if "integer" in kinds or "number" in kinds else "VALUE"


def settings_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The dataset's settings that the flags give, as text for `schema.typed`."""
    given = {key: arguments[key] for key in DATASET_KEYS if key not in _NO_FLAGS}
    settings: dict[str, Any] = {
        key: found if isinstance(found, bool) else _value(key, found)
        for key, found in given.items()
        if found is not None
    }
    for text in arguments["clade"]:
        name, _, taxa = text.partition("=")
        if not name or not taxa or name in settings.setdefault("clades", {}):
            raise UserError(
                f"--clade {text}: give each clade its own name, as insects=Apis,Bombyx."
            )
        settings["clades"][name] = comma_separated(taxa)
    return settings


def _value(key: str, texts: list[str]) -> Any:
    flag, kinds = f"--{key.replace('_', '-')}", _rule(key).get("type", "object")
    is_nested = texts[0].startswith(("{", "[")) and kinds != "string"
    if kinds == "array" and not is_nested:
        return [item for text in texts for item in comma_separated(text)]
    if len(texts) > 1:
        raise UserError(f"{flag} is given {len(texts)} times. Keep one.")
    try:
        return yaml.load(texts[0], yaml.BaseLoader) if is_nested else texts[0]
    except yaml.YAMLError as error:
        raise UserError(f"{flag} {texts[0]}: the brackets or quotes do not match.") from error


def with_flags(hint: str) -> str:
    """A hint's `codon_start: 1` as `--codon-start 1`."""

    def flag(found: re.Match[str]) -> str:
        key, value = found.groups()
        if key not in DATASET_KEYS or key in _NO_FLAGS or _rule(key).get("type") == "boolean":
            return found[0]
        value = value[1:-1].replace(", ", ",") if value.startswith("[") else value
        return f"`--{key.replace('_', '-')} {shlex.quote(value)}`"

    return re.sub(r"`(\w+): ([^`]+)`", flag, hint)
