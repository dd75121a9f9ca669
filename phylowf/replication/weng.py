"""Weng, Thomas and Mareels, from the datasets `weng_example1` and `irbp`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd

from phylowf.alignment.alphabet import GAP
from phylowf.alignment.read import read_alignment
from phylowf.arrays import Floats
from phylowf.parsimony.ancestors import reconstruct
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.probability import ProbabilityParsimony
from phylowf.parsimony.sankoff import Sankoff
from phylowf.replication.ledger import Findings, Values, yes_or_no
from phylowf.tables import read_table
from phylowf.tree.newick import newick, parse_tree

# The three vectors of Table 1 and Figure 2.
_CORNERS = np.array(
    [
        [0.1079310237, 0.1141927243, 0.3840690551, 0.3938071968],
        [0.2324521477, 0.3057481166, 0.2274139954, 0.2343857403],
        [0.2724901539, 0.08512508441, 0.1542873004, 0.4880974609],
    ]
)


def findings(results: Path, published: Mapping[str, str]) -> Findings:
    points = {
        "centroid": _CORNERS.mean(axis=0),
        "best in the plane": _best(_CORNERS),
        "best overall": _best(np.eye(4)),
    }
    ours: Values = {}
    for name, point in points.items():
        coordinates = {
            f"Table 1: {name}, {state}": x for state, x in zip("ACGT", point, strict=True)
        }
        ours |= coordinates | {f"Table 1: {name}, length": float(_star_length(point))}

    example, trees = _example(results), _irbp_trees(results)
    alignment = read_alignment(results / "weng_example1/alignment/all.fasta")
    gapped = replace(
        alignment, symbols=np.where(alignment.symbols == ord("N"), GAP, alignment.symbols)
    )
    fifth_state = Sankoff.unweighted(Characters.of(gapped, gap_is_state=True))
    jc = {f"Table 2: {name}": trees[name] for name in ("T2", "T3", "T4")}
    lengths = [row["length_jc"] for row in jc.values()]
    ours |= dict(zip(jc, lengths, strict=True)) | {
        "Example 1: Fitch length": example["fitch"],
        "Example 1: Fitch length with the N as a gap": fifth_state.length(
            parse_tree(example["tree"])
        ),
        "Example 1: length under the statistical distance": example["length_stat"],
        "Example 1: JC length over statistical length": example["length_jc"]
        / example["length_stat"],
        "Table 2: T1": trees["T1"]["length_stat"],
        "Table 2: T2 is longer than T3, and T3 than T4": yes_or_no(
            lengths[0] > lengths[1] > lengths[2]
        ),
    }
    evidence = {
        item: f"No choice of ancestors gives less than {row['lower_bound_jc']:.4f} on our tree."
        for item, row in jc.items()
    }
    evidence["Table 2: T4"] += " The paper shows its own only in a figure, and did not search."
    evidence["Example 1: length under the statistical distance"] = (
        "This is a linear programme whose optimum is a multiple of 1/4."
    )
    printed = np.array([float(published[f"Table 1: best overall, {state}"]) for state in "ACGT"])
    evidence["Table 1: best overall, length"] = (
        f"The paper's own point gives {_star_length(printed):.4f}."
    )
    return Findings(ours, evidence=evidence)


def figure_data(results: Path) -> dict[str, pd.DataFrame]:
    """What Figures 1 to 4 show."""
    distance = np.linspace(0, 0.74, 149)
    x, y = (axis.ravel() for axis in np.mgrid[0:1:51j, 0:1:51j])
    x, y = x[x + y <= 1 + 1e-9], y[x + y <= 1 + 1e-9]
    surface = _star_length(np.column_stack([1 - x - y, x, y]) @ _CORNERS)

    example = _example(results)
    panels = [(3, "weng_example1", name, example) for name in ("Tp", "TJC")]
    panels += [(4, "irbp", name, row) for name, row in _irbp_trees(results).items()]
    rows = []
    for figure, dataset, name, row in panels:
        characters = Characters.of(read_alignment(results / dataset / "alignment/all.fasta"))
        parsimony, tree = ProbabilityParsimony(characters, "uniform"), parse_tree(row["tree"])
        lengths = reconstruct(parsimony, tree, np.inf if name in ("Tp", "T1") else 0.75)[1].round(6)
        rows.append((figure, name, lengths.sum(), newick(tree.with_lengths(lengths))))
    return {
        "weng_figure1": pd.DataFrame({"d_stat": distance, "d_jc": _corrected(distance)}),
        "weng_figure2": pd.DataFrame({"x": x, "y": y, "length_jc": surface}),
        "weng_trees": pd.DataFrame(rows, columns=["figure", "panel", "length", "tree"]),
    }


def _corrected(distance: Floats) -> Floats:
    return -0.75 * np.log1p(-distance / 0.75)


def _star_length(points: Floats) -> Floats:
    return _corrected(np.abs(points[..., None, :] - _CORNERS).sum(axis=-1) / 2).sum(axis=-1)


def _best(vertices: Floats) -> Floats:
    """The mixture of some vectors that makes the shortest star."""
    shares = cp.Variable(len(vertices), nonneg=True)
    costs = [-cp.log(1 - cp.norm1(shares @ vertices - corner) / 1.5) for corner in _CORNERS]
    cp.Problem(cp.Minimize(sum(costs)), [cp.sum(shares) == 1]).solve(cp.CLARABEL)
    return np.asarray(shares.value) @ vertices


def _example(results: Path) -> pd.Series:
    return read_table(results / "weng_example1/parsimony/all/trees.tsv").iloc[0]


def _irbp_trees(results: Path) -> dict[str, pd.Series]:
    table = read_table(results / "irbp/parsimony/all/trees.tsv")
    fitch, joined = (table[table["origin"].str.contains(o)].iloc[0] for o in ("fitch", "nj_jc"))
    return {"T1": fitch, "T2": fitch, "T3": joined, "T4": table.iloc[0]}
