from itertools import combinations, pairwise, product

import numpy as np
from scipy.integrate import quad
from scipy.linalg import expm
from scipy.special import logsumexp
from scipy.stats import gamma

ALLOWED = {"R": "AG", "Y": "CT", "N": "ACGT"}


def gamma_rates(shape, count=4):
    distribution = gamma(shape, scale=1 / shape)
    ends = distribution.ppf(np.arange(count + 1) / count)
    return [count * quad(lambda x: x * distribution.pdf(x), *own)[0] for own in pairwise(ends)]


def reversible_rates(name, frequencies, values):
    exchanges = np.zeros((4, 4))
    for place, (i, j) in enumerate(combinations(range(4), 2)):
        exchanges[i, j] = values[place]
        if name == "F84":
            exchanges[i, j] = 1 + (j - i == 2) * values[0] / (frequencies[i] + frequencies[j])
    rates = (exchanges + exchanges.T) * frequencies
    return (rates - np.diag(rates.sum(axis=1))) / (frequencies @ rates).sum()


def classes(name, parameters, edges):
    """Each class of sites as (P(class, root state), a matrix for each edge)."""
    frequencies = parameters[:4] / parameters[:4].sum()
    values = parameters[16:].reshape(edges, -1)
    if name in ("BH", "BH+I"):
        matrices = [m / m.sum(axis=1, keepdims=True) for m in values.reshape(-1, 4, 4)]
    else:
        generators = []
        for row in values:
            if name == "BH+G":
                rates = np.zeros((4, 4))
                rates[~np.eye(4, dtype=bool)] = row
                generators.append(rates - np.diag(rates.sum(axis=1)))
            else:
                generators.append(row[0] * reversible_rates(name, frequencies, parameters[4:10]))
        if name.endswith("+G"):
            rates = gamma_rates(1 / parameters[10])
            return [(frequencies / 4, [expm(r * g) for g in generators]) for r in rates]
        matrices = [expm(generator) for generator in generators]
    if not name.endswith("+I"):
        return [(frequencies, matrices)]
    odds = parameters[11:15] if name == "BH+I" else parameters[11] * frequencies
    total = 1 + odds.sum()
    return [(frequencies / total, matrices), (odds / total, [np.eye(4)] * edges)]


def composed_classes(exchanges, profiles, rates, length_classes, logs, lengths, has_one_scale):
    """`classes` for any alphabet.

    Args:
        profiles: Each one's frequencies, weight and rate.
        rates, length_classes: Each one's factor, by branch for the latter, and its weight.
        logs: For each node, what is added to the logarithms of all profiles. The root is last.
        has_one_scale: Whether a class that allows fewer changes is left slower.
    """
    kinds = []
    for (profile, weight, rate), (factors, share) in product(profiles, length_classes):
        frequencies = [own / own.sum() for own in profile * np.exp(logs)]
        generators = []
        for own, factor in zip(frequencies, factors, strict=False):
            flows = exchanges * own
            scale = 1 if has_one_scale else (own @ flows).sum()
            generators.append((flows - np.diag(flows.sum(axis=1))) / scale * rate * factor)
        kinds.append((weight * share, frequencies, generators))
    total = sum(weight for weight, _, _ in kinds)
    means = [
        sum(
            weight / total * -(own[n] @ np.diag(generators[n])) for weight, own, generators in kinds
        )
        for n in range(len(lengths))
    ]
    shares = np.array([share for _, share in rates]) / sum(share for _, share in rates)
    factors = np.array([rate for rate, _ in rates])
    return [
        (
            frequencies[-1] * weight / total * share,
            [expm(g * factor * t / m) for g, t, m in zip(generators, lengths, means, strict=False)],
        )
        for weight, frequencies, generators in kinds
        for factor, share in zip(factors / (factors @ shares), shares, strict=True)
    ]


def leaf(symbol, states="ACGT"):
    allowed = states if symbol == "-" else (ALLOWED if states == "ACGT" else {}).get(symbol, symbol)
    return np.array([state in allowed for state in states], float)


def by_summation(parents, column, mixture, states="ACGT"):
    """One site's likelihood, summed over all states of the inner nodes."""
    leaves, total = len(column), 0.0
    for (root, matrices), inner in product(
        mixture, product(range(len(states)), repeat=len(parents) - leaves)
    ):
        term = root[inner[-1]]
        for node, matrix in enumerate(matrices):
            row = matrix[inner[parents[node] - leaves]]
            term *= row @ leaf(column[node], states) if node < leaves else row[inner[node - leaves]]
        total += term
    return total


def in_logarithms(parents, column, mixture, states="ACGT"):
    """One site's log-likelihood on a tree so large that the likelihood underflows."""
    totals = []
    for root, matrices in mixture:
        below = np.zeros((len(parents), len(states)))
        for node, matrix in enumerate(matrices):
            if node < len(column):
                below[node] = np.where(leaf(column[node], states), 0, -np.inf)
            below[parents[node]] += logsumexp(below[node], b=matrix, axis=1)
        totals.append(logsumexp(below[-1], b=root))
    return logsumexp(totals)
