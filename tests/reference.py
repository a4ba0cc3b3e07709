"""The methods in plain NumPy, on a boolean cells x cells matrix. Nothing here is shared with the
package. Columns of X are scaled candidates, best Fisher rank first; y are codes from 0."""

import numpy as np

SLACK = 1e-9


def scale(X):
    X = np.asarray(X, dtype=np.float64)
    span = np.ptp(X, axis=0)
    return (X - X.min(axis=0)) / np.where(span > 0, span, 1)


def fisher(X, y):
    X = scale(X)
    parts = [X[y == label] for label in np.unique(y)]
    between = sum(len(part) * (part.mean(axis=0) - X.mean(axis=0)) ** 2 for part in parts)
    return between / (sum(len(part) * part.var(axis=0) for part in parts) + 1e-12)


def ranking(X, y):
    rounded = [float(f"{score:.8e}") if score > 1e-18 else 0 for score in fisher(X, y)]
    order = np.argsort(np.negative(rounded), kind="stable")
    return order[np.ptp(X, axis=0)[order] > 0]


class Tolerance:
    """The state is the boolean relation."""

    def __init__(self, X, theta):
        self.X, self.theta = X, theta
        self.empty = np.ones((len(X), len(X)), dtype=bool)

    def alone(self, gene):
        column = np.ascontiguousarray(self.X[:, gene])
        return np.abs(column[:, None] - column) <= self.theta + SLACK

    def add(self, state, gene):
        return state & self.alone(gene)

    def relation(self, state):
        return state


class Euclidean:
    """The state is the matrix of squared distances."""

    def __init__(self, X, radius):
        self.X, self.radius = X, radius
        self.empty = np.zeros((len(X), len(X)))

    def add(self, state, gene):
        column = np.ascontiguousarray(self.X[:, gene])
        return state + (column[:, None] - column) ** 2

    def relation(self, state):
        return state <= (self.radius + SLACK) ** 2


def table(relation, y):
    return (relation @ np.eye(y.max() + 1, dtype=np.float32)[y]).astype(np.float64)


def table_of(space, genes, y):
    state = space.empty
    for gene in genes:
        state = space.add(state, gene)
    return table(space.relation(state), y)


def measures(C, y, alpha=0.6):
    n, dec = len(y), np.bincount(y)
    size, own = C.sum(axis=1), C[np.arange(len(y)), y]
    cert = np.maximum(np.bincount(y, own == size), 1)
    poss = (C > 0).sum(axis=0)

    def information(p):
        return -((1 - p) * np.log2(p)).sum()

    certain, possible = information(cert / dec), information(dec / poss)
    pure = np.mean(own == size)
    return {
        "certain": certain,
        "possible": possible,
        "f_si": (certain + possible) / 2,
        "fr_si": information(cert / poss),
        "fi_si": alpha * (certain + possible) / 2 + (1 - alpha) * possible,
        "information_entropy": -(size / n * np.log2(size / n)).sum(),
        "conditional_entropy": -(C * np.log2(np.maximum(C, 1) / size[:, None])).sum() / n,
        "joint_entropy": -(C / n * np.log2(np.maximum(C, 1) / n)).sum(),
        "dependency": pure,
        "nrs": pure,
        "fusion": -pure * np.log10(own**2 / (n * (size + dec[y] - own))).mean(),
        "ndi": np.log2(size.sum() / own.sum()),
        "nmi": -np.log2(size * dec[y] / (n * own)).mean(),
    }


def trial(space, state, gene, y, alpha=0.6):
    return measures(table(space.relation(space.add(state, gene)), y), y, alpha)


def lowest(values):
    return next(at for at, value in enumerate(values) if value <= min(values) + SLACK)


def forward(space, y, name, alpha=0.6, epsilon=None, most=None):
    """The genes, and the measure after each."""
    sign = -1 if name in ("fusion", "nrs", "nmi") else 1
    left = list(range(space.X.shape[1]))
    if epsilon is not None:
        floor = measures(table_of(space, left, y), y)[name]
    state, now, chosen, path = space.empty, None, [], []
    while left and len(chosen) != most:
        if chosen and epsilon is not None and now[name] - floor <= epsilon + SLACK:
            break
        trials = [trial(space, state, gene, y, alpha) for gene in left]
        values = [sign * each[name] for each in trials]
        if chosen and epsilon is None and sign * now[name] - min(values) <= SLACK:
            values = [each["conditional_entropy"] for each in trials]
            blind = now["dependency"] == 0 and name not in ("ndi", "nmi")
            if not blind or now["conditional_entropy"] - min(values) <= SLACK:
                break
        best = lowest(values)
        now = trials[best]
        chosen.append(left.pop(best))
        path.append(now[name])
        state = space.add(state, chosen[-1])
    return chosen, path


def entropy_without(space, disagreements, gene, y):
    relation = disagreements == ~space.alone(gene)
    return measures(table(relation, y), y)["conditional_entropy"]


def backward(space, y, epsilon, most=None):
    kept = list(range(space.X.shape[1]))
    disagreements = sum((~space.alone(gene)).astype(np.int16) for gene in kept)
    floor = measures(table(disagreements == 0, y), y)["conditional_entropy"]
    while len(kept) > 1:
        values = [entropy_without(space, disagreements, gene, y) for gene in reversed(kept)]
        if min(values) - floor > epsilon + SLACK and len(kept) <= (most or len(kept)):
            break
        disagreements -= ~space.alone(kept.pop(len(kept) - 1 - lowest(values)))
    return kept


def _entropy(y):
    shares = np.unique(y, return_counts=True)[1] / len(y)
    return -(shares * np.log2(shares)).sum()


def cuts(x, y):
    """Fayyad and Irani's thresholds."""
    thresholds = np.unique(x)[:-1]
    if not len(thresholds):
        return []
    costs = [sum(len(y[s]) * _entropy(y[s]) for s in (x <= t, x > t)) for t in thresholds]
    threshold = thresholds[lowest(costs)]
    sides = x <= threshold, x > threshold
    delta = np.log2(3 ** len(set(y)) - 2) - len(set(y)) * _entropy(y)
    delta += sum(len(set(y[side])) * _entropy(y[side]) for side in sides)
    if len(y) * _entropy(y) - min(costs) <= np.log2(len(y) - 1) + delta:
        return []
    return [*cuts(x[sides[0]], y[sides[0]]), threshold, *cuts(x[sides[1]], y[sides[1]])]


def granular(X, y):
    bins = np.array([np.searchsorted(cuts(x, y), x) for x in X.T]).T
    same_class = y[:, None] == y

    def together(genes):
        return (bins[:, None, genes] == bins[None, :, genes]).all(axis=2)

    def positive(genes):
        return (same_class | ~together(genes)).all(axis=1)

    hopeless = ~positive(list(range(X.shape[1])))

    def resolved(genes):
        return positive(genes) | (hopeless | ~together(genes)).all(axis=1)

    chosen = []
    while (left := ~resolved(chosen)).any():
        before = together(chosen)[left].sum()
        splitting = [g for g in range(X.shape[1]) if together([*chosen, g])[left].sum() < before]
        chosen.append(max(splitting, key=lambda gene: resolved([*chosen, gene])[left].sum()))
    region = positive(chosen)
    for gene in chosen[::-1]:
        rest = [other for other in chosen if other != gene]
        if rest and (positive(rest) == region).all():
            chosen = rest
    return chosen or [0]
