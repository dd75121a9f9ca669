"""NEXUS commands that would change another program's analysis, and do not change phylowf's."""

import re
from collections.abc import Sequence

from phylowf.files.nexus import Command, options

_MODELS = "substitution models (see the setting `models`)"
_TIMES = "dates or calibrations (see the settings `dates` and `ages`)"
_CONSTRAINTS = "constraints (see the settings `clades` and `trees`)"
_TREES = "trees (see the settings `trees` and `fixed_tree`)"
_COSTS = "costs of change (see the setting `costs`)"
_UNUSED = {
    "outgroup": "an outgroup (see the setting `outgroup`)",
    "pairs": "pairs of sites",
    **dict.fromkeys(("lset", "prset", "dset", "nucmodel", "sitemodel"), _MODELS),
    **dict.fromkeys(("calibrate", "tipcalibration", "nodecalibration"), _TIMES),
    **dict.fromkeys(("constraint", "constraints", "loadconstr"), _CONSTRAINTS),
    **dict.fromkeys(("tree", "utree"), _TREES),
    **dict.fromkeys(("ctype", "typeset", "usertype"), _COSTS),
}


def unused_commands(commands: Sequence[Command], has_matrix: bool) -> list[str]:
    """What they give, in words. Only the alignment's own file can delete taxa."""
    found = []
    for command in commands:
        given = options(command.text) if command.keyword in ("lset", "options", "pset") else {}
        if command.keyword in _UNUSED and not _is_harmless(command, given):
            found.append(_UNUSED[command.keyword])
        if given.get("gapmode", "").lower() == "newstate":
            found.append("a GAPMODE that makes a gap a state (see the setting `gaps`)")
        if given.get("deftype", "unord").lower() != "unord":
            found.append(_COSTS)
        if command.keyword == "delete" and not has_matrix:
            found.append("taxa to delete (see the setting `exclude`)")
    return list(dict.fromkeys(found))


def _is_harmless(command: Command, given: dict[str, str]) -> bool:
    if command.keyword in ("ctype", "typeset"):
        return all(kind.lower() == "unord" for kind in re.findall(r"(\w+)\s*:", command.text))
    return command.keyword == "lset" and set(given) <= {"applyto", "code"}
