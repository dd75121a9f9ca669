from itertools import combinations

import numpy as np


def divergence(first, second, states):
    pairs = list(zip(first, second, strict=True))
    return np.array([[pairs.count((a, b)) for b in states] for a in states])


def bowker(n):
    cells = [(n[i, j], n[j, i]) for i, j in combinations(range(len(n)), 2) if n[i, j] + n[j, i]]
    return sum((a - b) ** 2 / (a + b) for a, b in cells), len(cells)


def stuart(n):
    u, v = n.sum(axis=1) - n.sum(axis=0), -(n + n.T).astype(float)
    v -= np.diag(v.sum(axis=1))
    return u @ np.linalg.pinv(v, rcond=1e-10) @ u, np.linalg.matrix_rank(v, tol=1e-8)
