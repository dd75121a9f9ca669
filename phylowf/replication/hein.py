"""The figures of Hein's lecture."""

from pathlib import Path

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.read import read_alignment
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.costs import cost_matrix
from phylowf.parsimony.sankoff import Sankoff, sankoff_search
from phylowf.replication.ledger import Findings, Values
from phylowf.tables import read_table
from phylowf.tree.enumeration import all_topologies, topology_count
from phylowf.tree.newick import parse_tree

_COSTS = {"transition": 2, "transversion": 5}
_WEIGHT = "Slide 15: weight of the 5S rRNA tree"


def findings(results: Path, seed: int) -> Findings:
    ours: Values = {f"Slide 4: trees on {n} taxa": topology_count(n) for n in range(4, 21)}
    leaves = Characters.of(Alignment.from_records(zip("CGT", "CGT", strict=True)))
    (below,) = Sankoff(leaves, cost_matrix(_COSTS, "ACGT")).subtree_costs(parse_tree("((C,T),G);"))
    for node, costs in (("ancestor of C and T", below[-2, :, 0]), ("root", below[-1, :, 0])):
        ours |= {f"Slide 14: {node}, cost of {s}": c for s, c in zip("ACGT", costs, strict=True)}

    found = read_table(results / "rrna_5s/parsimony/all/classical.tsv").set_index("method")
    ours[_WEIGHT] = found.at["sankoff", "length"]
    gapped = Characters.of(
        read_alignment(results / "rrna_5s/alignment/all.fasta"), gap_is_state=True
    )
    sankoff = Sankoff(gapped, cost_matrix(_COSTS, gapped.states))
    with_gaps = sankoff_search(sankoff, [parse_tree(found.at["sankoff", "tree"])], seed).length
    distinct = len(set(all_topologies(tuple("abcdefgh"))))
    evidence = {
        "Slide 4: trees on 8 taxa": f"A misprint: listing them gives {distinct:,} distinct trees.",
        _WEIGHT: "The slide gives no cost for gaps, which we take as missing. As a fifth state "
        f"that costs 5, they give {with_gaps:g}.",
    }
    return Findings(ours, evidence=evidence)
