from itertools import combinations


def neighbor_joining(matrix):
    """Each edge's length, by the set of taxa on its side that lacks taxon 0."""
    nodes = [frozenset([taxon]) for taxon in range(len(matrix))]
    everything = frozenset().union(*nodes)
    d = {(a, b): matrix[min(a)][min(b)] for a in nodes for b in nodes}
    lengths = {}
    while (m := len(nodes)) > 2:
        r = {a: sum(d[a, b] for b in nodes) for a in nodes}
        q = {(a, b): (m - 2) * d[a, b] - r[a] - r[b] for a, b in combinations(nodes, 2)}
        a, b = min(q, key=q.get)
        lengths[a] = d[a, b] / 2 + (r[a] - r[b]) / (2 * (m - 2))
        lengths[b] = d[a, b] - lengths[a]
        nodes = [c for c in nodes if c not in (a, b)]
        for c in nodes:
            d[a | b, c] = d[c, a | b] = (d[a, c] + d[b, c] - d[a, b]) / 2
        d[a | b, a | b] = 0
        nodes.append(a | b)
    lengths[nodes[0]] = d[nodes[0], nodes[1]]
    return {everything - side if 0 in side else side: value for side, value in lengths.items()}
