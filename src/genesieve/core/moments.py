"""Means, spreads and ranges by fold and class, from one pass over every cell."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from numba import njit
from scipy import sparse

from genesieve.core.matrix import Matrix
from genesieve.core.memory import require_memory
from genesieve.core.normalizing import NOT_FINITE
from genesieve.core.scaling import Scale
from genesieve.core.threads import blocks, parallel_map
from genesieve.errors import InputError

_PIECE_CELLS = 2048
_PIECES_AT_ONCE = 32
_SHIFT, _SUM, _SQUARES, _LOW, _HIGH, _STORED = range(6)


class Moments:
    """Enough to give the class means, within-class spread and range of any union of folds."""

    def __init__(
        self,
        tiles: Iterable[tuple[slice, slice, Matrix]],
        n_genes: int,
        y: np.ndarray,
        folds: np.ndarray,
    ) -> None:
        """Cells whose `y` is -1 are skipped."""
        shape = n_folds, n_classes = int(folds.max()) + 1, int(y.max()) + 1
        require_memory(
            8.0 * (n_folds + 4) * n_classes * n_genes,
            f"Fisher scoring of {n_classes:,} classes",
            "Merge classes, or lower `n_folds`.",
        )
        self.counts = np.zeros(shape)
        self.means = np.zeros((*shape, n_genes))
        self.squares = np.zeros((n_folds, n_genes))
        self.low = np.full((n_folds, n_genes), np.inf)
        self.high = np.full((n_folds, n_genes), -np.inf)
        block = np.where(y < 0, -1, folds * n_classes + y)
        with np.errstate(invalid="ignore"):
            for cells, genes, tile in tiles:
                if genes.start:  # the same cells again, for further genes
                    self.counts[:] = 0
                self._add_tile(tile, block[cells], genes)
        if not np.isfinite(self.squares).all():
            raise InputError(NOT_FINITE)

    def _add_tile(self, tile: Matrix, block: np.ndarray, genes: slice) -> None:
        order = np.argsort(block, kind="stable")
        pieces = [
            cells[part]
            for cells in np.split(order, np.flatnonzero(np.diff(block[order])) + 1)
            if block[cells[0]] >= 0
            for part in blocks(len(cells), _PIECE_CELLS)
        ]
        if sparse.issparse(tile):
            tile = tile.tocsr()
            add_up = partial(_sparse_sums, tile.data, tile.indices, tile.indptr, tile.shape[1])
        else:
            add_up = partial(_dense_sums, tile)
        for batch in blocks(len(pieces), _PIECES_AT_ONCE):
            for cells, sums in zip(pieces[batch], parallel_map(add_up, pieces[batch]), strict=True):
                fold, label = divmod(block[cells[0]], self.counts.shape[1])
                seen, n = self.counts[fold, label], len(cells)
                step = sums[_SHIFT] - self.means[fold, label, genes] + sums[_SUM] / n
                self.means[fold, label, genes] += step * (n / (seen + n))
                self.squares[fold, genes] += (
                    sums[_SQUARES] - sums[_SUM] ** 2 / n + step**2 * (seen * n / (seen + n))
                )
                self.low[fold, genes] = np.minimum(self.low[fold, genes], sums[_LOW])
                self.high[fold, genes] = np.maximum(self.high[fold, genes], sums[_HIGH])
                self.counts[fold, label] += n

    def without(self, fold: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray, Scale]:
        """Class sizes, class means, summed within-class squares and range outside `fold`."""
        kept = [other for other in range(len(self.counts)) if other != fold]
        sizes = self.counts[kept].sum(axis=0)
        shares = self.counts / np.maximum(sizes, 1)
        means = sum(shares[other][:, None] * self.means[other] for other in kept)
        squares = self.squares[kept].sum(axis=0)
        if len(kept) > 1:
            squares += sum(self.counts[other] @ (self.means[other] - means) ** 2 for other in kept)
        low = self.low[kept].min(axis=0)
        return sizes, np.asarray(means), squares, Scale(low, self.high[kept].max(axis=0) - low)


# Both kernels sum differences from the first cell, so that a large mean costs no precision.


@njit(cache=True, nogil=True)
def _dense_sums(X: np.ndarray, cells: np.ndarray) -> np.ndarray:
    sums = np.zeros((6, X.shape[1]))
    shift, total, squares, low, high = sums[0], sums[1], sums[2], sums[3], sums[4]
    for gene in range(X.shape[1]):
        shift[gene] = low[gene] = high[gene] = X[cells[0], gene]
    for cell in cells:
        row = X[cell]
        for gene in range(len(row)):
            value = np.float64(row[gene])
            total[gene] += value - shift[gene]
            squares[gene] += (value - shift[gene]) ** 2
            low[gene] = value if value < low[gene] else low[gene]
            high[gene] = value if value > high[gene] else high[gene]
    return sums


@njit(cache=True, nogil=True)
def _sparse_sums(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, n_genes: int, cells: np.ndarray
) -> np.ndarray:
    sums = np.zeros((n_genes, 6))
    for entry in range(indptr[cells[0]], indptr[cells[0] + 1]):
        gene = indices[entry]
        sums[gene, _SHIFT] = sums[gene, _LOW] = sums[gene, _HIGH] = data[entry]
    for cell in cells:
        for at in range(np.uint64(indptr[cell]), np.uint64(indptr[cell + 1])):
            gene, value = np.uint64(indices[at]), np.float64(data[at])
            step = value - sums[gene, _SHIFT]
            sums[gene, _SUM] += step
            sums[gene, _SQUARES] += step * step
            sums[gene, _LOW] = min(sums[gene, _LOW], value)
            sums[gene, _HIGH] = max(sums[gene, _HIGH], value)
            sums[gene, _STORED] += 1
    for column in range(n_genes):
        zeros = len(cells) - sums[column, _STORED]
        if zeros:
            sums[column, _SUM] -= zeros * sums[column, _SHIFT]
            sums[column, _SQUARES] += zeros * sums[column, _SHIFT] ** 2
            sums[column, _LOW] = min(sums[column, _LOW], 0.0)
            sums[column, _HIGH] = max(sums[column, _HIGH], 0.0)
    return sums.T
