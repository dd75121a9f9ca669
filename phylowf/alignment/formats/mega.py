"""MEGA, which none of our libraries reads."""

import re

from phylowf.alignment.alignment import Record
from phylowf.alignment.formats.matching import with_matches_expanded
from phylowf.errors import UserError


def read_mega(text: str, source: str) -> list[Record]:
    text = re.sub(r'\[[^\[\]]*\]|"[^"]*"', "", text.lstrip()[len("#mega") :])
    formats = " ".join(re.findall(r"!format\b([^;]*);", text, re.IGNORECASE)).lower()
    symbols = dict(re.findall(r"(\w+)\s*=\s*(\S+)", formats))

    pieces: dict[str, list[str]] = {}
    current = None
    for line in re.sub(r"![^;]*;", "", text).split("\n"):
        if labelled := re.match(r"\s*#\s*(\S*)(.*)", line):
            name = re.sub(r"_?\{.*\}$", "", labelled[1])  # a taxon's group follows it in braces
            current, line = pieces.setdefault(name, []), labelled[2]
        if current is not None:  # older files have a title before the first sequence
            current += line.split()
    if not pieces:
        raise UserError(
            f"{source}: there is no '#name' line. Export the alignment from MEGA again."
        )

    match = symbols.get("identical", symbols.get("matchchar", "."))
    records = with_matches_expanded([(n, "".join(p).lower()) for n, p in pieces.items()], match)
    gap, missing = symbols.get("indel", "-"), symbols.get("missing", "?")
    return [(name, sequence.replace(gap, "-").replace(missing, "?")) for name, sequence in records]
