from itertools import combinations, product

import numpy as np
from scipy.integrate import quad
from scipy.linalg import expm
from scipy.special import logsumexp
from scipy.stats import gamma

ALLOWED = {"R": "AG", "Y": "CT", "N": "ACGT"}


def gamma_rates(shape):
    distribution = gamma(shape, scale=1 / shape)
    ends = distribution.ppf([0, 0.25, 0.5, 0.75, 1])
    return [4 * quad(lambda x: x * distribution.pdf(x), *ends[n : n + 2])[0] for n in range(4)]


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


def composed_classes(exchanges, profiles, shares, paces, rates, shift, axis, lengths, drifts):
    """`classes` for any alphabet. `rates` are (rate, share); the last drift is the root's."""
    mixture = []
    kinds = zip(profiles, shares, paces / np.average(paces, weights=shares), strict=True)
    for (profile, share, pace), (rate, rate_share) in product(kinds, rates):
        weights = [profile * np.exp(shift + drift * axis) for drift in drifts]
        frequencies, matrices = [w / w.sum() for w in weights], []
        for length, own in zip(lengths, frequencies, strict=False):
            flows = exchanges * own
            generator = (flows - np.diag(flows.sum(axis=1))) / (own @ flows).sum()
            matrices.append(expm(generator * pace * rate * length))
        mixture.append((frequencies[-1] * share * rate_share, matrices))
    return mixture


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
