"""Metrics and their intervals, from pooled held-out predictions."""

import numpy as np

from genesieve.evaluation.split import Split

METRICS = ("accuracy", "balanced_accuracy", "macro_f1")
RESAMPLES = 1000


def confusion(split: Split, predicted: np.ndarray) -> np.ndarray:
    """True x predicted cells, at the population's proportions. Untestable classes have none."""
    cells, n_classes = split.cells, len(split.testable)
    weights = cells.weights * split.testable[cells.labels]
    pairs = np.bincount(cells.labels * n_classes + predicted, weights, n_classes**2)
    return pairs.reshape(n_classes, n_classes)


def score(split: Split, predicted: np.ndarray) -> dict[str, float]:
    """Each metric with a 95% interval, from resampling the groups or else the cells."""
    table = confusion(split, predicted)
    pooled = _metrics(np.diag(table), table.sum(axis=1), table.sum(axis=0))
    low, high = np.quantile(_metrics(*_resample(split, predicted)), [0.025, 0.975], axis=1)
    return {
        metric + suffix: float(values[index])
        for index, metric in enumerate(METRICS)
        for suffix, values in [("", pooled), ("_low", low), ("_high", high)]
    }


def chance(split: Split) -> dict[str, float]:
    """What always naming the largest class scores."""
    sizes = np.bincount(split.cells.labels, split.cells.weights)[split.testable]
    return {
        "chance_accuracy": float(sizes.max() / sizes.sum()),
        "chance_balanced_accuracy": 1 / len(sizes),
    }


def _metrics(hits: np.ndarray, truths: np.ndarray, calls: np.ndarray) -> np.ndarray:
    """The last axis is the class; those with no cells do not count."""
    present = truths > 0
    recall = hits / np.where(present, truths, 1)
    f1 = 2 * hits / np.where(present, truths + calls, 1)
    n_classes = present.sum(axis=-1)
    accuracy = hits.sum(axis=-1) / truths.sum(axis=-1)
    return np.array([accuracy, recall.sum(axis=-1) / n_classes, f1.sum(axis=-1) / n_classes])


def _resample(split: Split, predicted: np.ndarray) -> np.ndarray:
    """Hits, truths and calls, each resamples x classes."""
    scored = split.testable[split.cells.labels]
    cells, predicted, n_classes = split.cells[scored], predicted[scored], len(split.testable)
    # Cells with the same class and prediction are alike, so they can be drawn as one kind.
    kinds = cells.labels * n_classes + predicted if cells.groups is None else cells.groups
    _, kind, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
    units = sizes if cells.groups is None else np.ones_like(sizes)
    one_unit = np.zeros((3, len(sizes), n_classes))
    weights = cells.weights / units[kind]
    np.add.at(one_unit[0], (kind, cells.labels), weights * (predicted == cells.labels))
    np.add.at(one_unit[1], (kind, cells.labels), weights)
    np.add.at(one_unit[2], (kind, predicted), weights)
    rng = np.random.default_rng(split.seed)
    return rng.multinomial(units.sum(), units / units.sum(), RESAMPLES) @ one_unit
