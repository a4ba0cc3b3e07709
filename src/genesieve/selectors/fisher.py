"""Fisher scores, and the sweep that settles how many top genes are candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from genesieve.core.cells import Cells
from genesieve.core.knn import knn_accuracy
from genesieve.core.matrix import Matrix
from genesieve.core.moments import Moments
from genesieve.core.normalizing import Normalization
from genesieve.core.scaling import Scale

SWEEP_STEP, SWEEP_END = 50, 3000
_TINY = 1e-100


@dataclass(frozen=True)
class Fisher:
    scores: np.ndarray
    scale: Scale

    def ranking(self, allowed: np.ndarray) -> np.ndarray:
        """The allowed genes that vary, best first. Nine digits count; ties keep their order."""
        genes = np.flatnonzero(allowed & (self.scale.span > 0))
        scores = self.scores[genes]
        exponent = np.floor(np.log10(np.maximum(scores, 1e-200)))
        rounded = np.round(scores / 10**exponent, 8) * 10**exponent
        return genes[np.argsort(-rounded, kind="stable")]


@dataclass(frozen=True)
class Sweep:
    sizes: np.ndarray
    accuracy: np.ndarray

    @property
    def best(self) -> int:
        return int(self.sizes[np.argmax(self.accuracy >= self.accuracy.max() - 1e-12)])


def fisher_scores(
    X: Matrix,
    y: np.ndarray,
    normalization: Normalization,
    folds: np.ndarray | None = None,
    held_out: Sequence[int | None] = (None,),
) -> dict[int | None, Fisher]:
    """Scores with each fold of `held_out` left out (None for no fold), from one pass over X."""
    folds = np.zeros(len(y), dtype=np.intp) if folds is None else folds
    moments = Moments(normalization.tiles(X), X.shape[1], y, folds)
    found = {fold: _fisher(*moments.without(fold)) for fold in held_out}
    for fold, fisher in found.items():
        # Cufflinks writes FPKM as small as 1e-300, whose squares would vanish.
        if (tiny := (fisher.scale.span > 0) & (fisher.scale.span < _TINY)).any():
            tiles = (
                (cells, genes, _magnified(tile, tiny[genes]))
                for cells, genes, tile in normalization.tiles(X)
            )
            again = Moments(tiles, X.shape[1], np.where(folds == fold, -1, y), folds * 0)
            fisher.scores[tiny] = _fisher(*again.without(None)).scores[tiny]
    return found


def _magnified(tile: Matrix, genes: np.ndarray) -> Matrix:
    with np.errstate(over="ignore"):  # of held-out cells, which are skipped
        return tile @ sparse.diags(np.where(genes, 2.0**700, 0), format="csr")


def _fisher(sizes: np.ndarray, means: np.ndarray, within: np.ndarray, scale: Scale) -> Fisher:
    squared_span = np.where(scale.span > 1e-150, scale.span, 1) ** 2
    between = sizes @ (means - sizes @ means / sizes.sum()) ** 2 / squared_span
    scores = between / (np.maximum(within, 0) / squared_span + 1e-12)
    # Equal class means leave rounding dust, which must not decide an order.
    return Fisher(np.where((scale.span > 0) & (between > 1e-20), scores, 0), scale)


def sweep(cells: Cells, ranking: np.ndarray, scale: Scale, seed: int) -> Sweep:
    n_genes = min(len(ranking), SWEEP_END)
    sizes = np.arange(min(SWEEP_STEP, n_genes), n_genes + 1, SWEEP_STEP)
    genes = ranking[: sizes[-1]]
    scaled = scale[genes].apply(cells.values(genes))
    return Sweep(sizes, knn_accuracy(scaled, cells.y, cells.groups, cells.weights, sizes, seed))
