"""The values of Jayaswal et al. (2005) that describe a fitted tree, read from its diagnostics."""

from collections.abc import Iterator, Mapping
from itertools import product

import pandas as pd

from phylowf.likelihood.diagnostics import STATE_PAIRS
from phylowf.replication.ledger import Values

# For each of the paper's three trees, the tables that show each thing.
_NUMBERS = {
    "hominoid": {"lengths": "6", "tests": "8", "joint": "9", "divergence": "7"},
    "tree 1": {
        "lengths": "11a", "tests": "15a", "joint": "16", "divergence": "12", "leaves": "14a",
        "nodes": "14b",
    },
    "tree 2": {"lengths": "11b", "tests": "15b", "nodes": "14c"},
}  # fmt: skip
_F84_COLUMNS = {
    "f84_length": "F84 length",
    "f84_low": "F84 lower limit",
    "f84_high": "F84 upper limit",
}


def tree_values(name: str, tables: Mapping[str, pd.DataFrame]) -> Values:
    """Everything that the paper could have printed of one tree; the ledger picks what it did."""
    edges, nodes, pairs = tables["edges"], tables["nodes"], tables["divergence"]
    found = [
        *_edge_values(edges),
        *_node_values(edges, nodes),
        *_pair_values(pairs, name != "hominoid"),
    ]
    numbers = _NUMBERS[name]
    values = {f"Table {numbers[kind]}: {item}": v for kind, item, v in found if kind in numbers}
    if name == "hominoid":
        return values | {
            f"Text: hominoid fit index, {end}": pairs["fit_index"].agg(end)
            for end in ("min", "max")
        }
    indices = zip(pairs["taxon1"], pairs["taxon2"], pairs["fit_index"], strict=True)
    return values | {f"Table 13: {a}-{b}, {name}": index for a, b, index in indices}


def _edge_values(edges: pd.DataFrame) -> Iterator[tuple[str, str, float]]:
    taxa = {name for below in edges["below"] for name in below.split(",")}
    for row in edges.to_dict("records"):
        below = set(row["below"].split(","))
        edge = "edge to " + "+".join(sorted(below if 2 * len(below) < len(taxa) else taxa - below))
        yield "lengths", f"{edge}, BH length", row["length"]
        yield from (
            ("lengths", f"{edge}, {words}", row[key]) for key, words in _F84_COLUMNS.items()
        )
        yield from (
            ("tests", f"{edge}, {t.title()} p", row[f"{t}_p"]) for t in ("bowker", "stuart")
        )
        yield from (
            ("joint", f"{edge}, {a} to {b}", row[a + b]) for a, b in product("ACGT", repeat=2)
        )


def _node_values(edges: pd.DataFrame, nodes: pd.DataFrame) -> Iterator[tuple[str, str, float]]:
    frequencies = nodes.set_index("node")
    for node, parent in zip(edges["node"], edges["parent"], strict=True):
        for state in "ACGT":
            yield "leaves", f"{node}, {state}", frequencies.at[node, state]
            yield "nodes", f"node beside {node}, {state}", frequencies.at[parent, state]


def _pair_values(pairs: pd.DataFrame, as_shares: bool) -> Iterator[tuple[str, str, float]]:
    for row in pairs.to_dict("records"):
        total = sum(row[f"observed_{pair}"] for pair in STATE_PAIRS) if as_shares else 1
        for kind in ("observed", "expected"):
            for a, b in product("ACGT", repeat=2):
                ends = f"{row['taxon1']} {a}", f"{row['taxon2']} {b}"
                for first, second in (ends, ends[::-1]):
                    yield (
                        "divergence",
                        f"{first} with {second}, {kind}",
                        row[f"{kind}_{a}{b}"] / total,
                    )
