"""The claims of Kim et al. (2019) that can be checked: its abstract's and its appendices'."""

from pathlib import Path

import numpy as np

from phylowf.admixture.properties import chance_levels, with_mixture
from phylowf.admixture.propositions import cases
from phylowf.distance.joining import Joins
from phylowf.replication.ledger import Findings, Values, yes_or_no
from phylowf.tables import read_table

_SETTINGS = "The simulation's settings are ours; the paper's were not available."


def findings(results: Path) -> Findings:
    ours: Values = {
        "Appendix B: a whole subtree can hang from a source": yes_or_no(_has_subtree_at_source())
    }
    for case in cases():
        claim = f"Proposition {case.proposition}: it cannot be that {case.description}"
        ours[f"{claim} (exact proof)"] = yes_or_no(case.is_proved)
        ours[f"{claim} (linear programmes)"] = yes_or_no(case.is_infeasible_on_grid)
    evidence = {}
    if (path := results / "studies/admixture.tsv").exists():
        study = read_table(path).query("scenario != 'control' and taxa > 4")
        for name in chance_levels(5):
            claim, means = (
                f"Abstract: {name.replace('_', ' ')}",
                study.groupby("scenario")[name].mean(),
            )
            chances = [float(chance_levels(taxa)[name]) for taxa in study["taxa"]]
            ours[f"{claim} sometimes fails"] = yes_or_no((study[name] < 1).any())
            ours[f"{claim} holds more often than by chance"] = yes_or_no(
                (study[name] > chances).all()
            )
            treelike = f"{claim} holds more often on treelike than on random distances"
            ours[treelike] = yes_or_no(means["additive"] > means["random"])
            evidence[treelike] = (
                f"{means['additive']:.1%} against {means['random']:.1%}. {_SETTINGS}"
            )
    return Findings(ours, evidence=evidence)


def _has_subtree_at_source() -> bool:
    """Check a matrix that is additive with its mixture, with the cherry (3, 4) on taxon 1."""
    others = np.array([[0, 4, 2, 2], [4, 0, 6, 6], [2, 6, 0, 2], [2, 6, 2, 0]], float)
    matrix = with_mixture(others, 0.25)
    tree = Joins.of(matrix[None]).tree(tuple("12345"))
    assert tree.lengths is not None
    cherry = tree.node_of.get(tree.clade_of("34"))
    hangs = (
        cherry is not None and tree.parents[cherry] == tree.parents[0] and tree.lengths[cherry] > 0
    )
    return bool(
        hangs and np.isclose(tree.lengths[0], 0) and np.allclose(tree.path_lengths(), matrix)
    )
