"""The automatic size: inner cross-validation, with the search redone in every fold."""

import numpy as np

from genesieve.core.folds import assign_folds
from genesieve.core.sampling import sample_cells
from genesieve.core.threads import parallel_map
from genesieve.selectors.panel.sample import dense_part
from genesieve.selectors.panel.search import Search
from genesieve.selectors.panel.shortlist import Profiles
from genesieve.selectors.panel.task import Task

_FOLDS = 3
_HELD_OUT_CELLS = 5000
_WIDEST_MARGIN = 0.01
_WIDEST_BRIER_MARGIN = 0.02

Curve = dict[str, np.ndarray]


def automatic_size(task: Task, most_genes: int) -> tuple[int, Curve | None]:
    """The smallest size that scores like the best, and the curve if cells could be held out."""
    n_classes, smallest = len(task.class_weight), max(len(task.include), 1)
    largest = min(len(task.include) + min(20 + 2 * n_classes, 200), most_genes)
    held_out = _cross_validate(task, task.donor if task.donor.any() else None, largest)
    if not held_out and task.donor.any():  # each class lies in one donor
        held_out = _cross_validate(task, None, largest)
    if not held_out:
        return min(max(n_classes, smallest), largest), None
    y, hits, brier = (np.concatenate(part, axis=-1) for part in zip(*held_out, strict=True))
    weight = task.class_weight[y] / np.bincount(y)[y]
    weight /= weight.sum()
    sizes = np.arange(smallest, largest + 1)
    score, error = _mean_and_error(hits[sizes], weight)
    loss, loss_error = _mean_and_error(brier[sizes], weight)
    # Few cells give wide errors and coarse accuracies. The caps, and the Brier score, which
    # also sees how sure the calls are, keep that from passing a panel of one or two genes.
    as_accurate = score >= score.max() - min(error[score.argmax()], _WIDEST_MARGIN)
    as_sure = loss <= loss[as_accurate].min() + min(loss_error[loss.argmin()], _WIDEST_BRIER_MARGIN)
    size = int(sizes[np.argmax(as_accurate & as_sure)])
    return size, {"n_genes": sizes, "score": score, "error": error}


def _mean_and_error(values: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = values @ weight
    return mean, np.sqrt((values - mean[:, None]) ** 2 @ weight**2)


def _cross_validate(
    task: Task, groups: np.ndarray | None, largest: int
) -> list[tuple[np.ndarray, ...]]:
    folds = assign_folds(task.y, groups, _FOLDS, task.seed)
    results = parallel_map(lambda fold: _hold_out(task, folds == fold, largest), np.unique(folds))
    return [result for result in results if result]


def _hold_out(task: Task, held: np.ndarray, largest: int) -> tuple[np.ndarray, ...]:
    """The held-out cells' classes and, sizes from 0 x cells, their hits and Brier scores."""
    classes = np.unique(task.y[~held])
    test = np.flatnonzero(held & np.isin(task.y, classes))
    if len(classes) < 2 or len(test) == 0:
        return ()
    test = test[sample_cells(task.y[test], _HELD_OUT_CELLS, task.seed)]
    codes = np.searchsorted(classes, task.y)
    y = np.where(held, -1, codes)
    search = Search(task, y, Profiles.of(task.X, y), largest)
    panel = search.choose(thrift=0.5, exact=False)
    values = search.sample.scale[np.array(panel, dtype=np.intp)].apply(
        dense_part(task.X, test, search.genes[panel])
    )
    values = search.sample.standardise(values.T, panel)
    truth = codes[test] == np.arange(len(classes))[:, None]
    hits, brier = np.zeros((2, largest + 1, len(test)))
    for size, model in enumerate(search.refit(panel)):
        chance = model.predict(values[:size])
        # Filling to the end covers the sizes that a budget leaves unreached.
        hits[size:] = chance.argmax(axis=0) == codes[test]
        brier[size:] = ((chance - truth) ** 2).sum(axis=0) / 2
    return task.y[test], hits, brier
