from itertools import product


def cheapest_histories(parents, allowed, costs):
    """One site's least cost, and the states that each inner node has in some cheapest history.

    Args:
        allowed: For each leaf, the numbers of the states that it may have.
    """
    leaves, totals = len(allowed), {}
    for inner in product(range(len(costs)), repeat=len(parents) - leaves):
        totals[inner] = sum(
            min(
                costs[inner[parent - leaves]][state]
                for state in (allowed[node] if node < leaves else [inner[node - leaves]])
            )
            for node, parent in enumerate(parents[:-1])
        )
    least = min(totals.values())
    cheapest = [inner for inner, total in totals.items() if total == least]
    return least, [set(states) for states in zip(*cheapest, strict=True)]
