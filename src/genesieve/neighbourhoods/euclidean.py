"""Euclidean neighbourhoods: cells within a radius over a set of genes."""

from functools import partial

import numpy as np
from numba import njit

from genesieve.core.threads import blocks, parallel_map
from genesieve.neighbourhoods.columns import Columns
from genesieve.neighbourhoods.tally import SLACK, Tally, add_to_tally, logarithms

_CELLS_A_JOB, _CELLS_A_STEP, _GENES_A_PASS = 256, 8, 320


class Euclidean:
    """Distances are worked out afresh at each step, so memory grows only with the cells.

    `skip_pure` is as for `Tolerance`.
    """

    def __init__(self, columns: Columns, radius: float, *, skip_pure: bool) -> None:
        self._columns, self._limit, self._skip_pure = columns, (radius + SLACK) ** 2, skip_pure
        self._class_sizes = np.bincount(columns.y)
        self._log2 = logarithms(len(columns.y))
        self._chosen = np.empty((0, len(columns.y)))
        self._live = np.arange(len(columns.y))
        self._settled = Tally.zeros(1, len(self._class_sizes))

    def add(self, genes: np.ndarray) -> None:
        self._chosen = np.concatenate([self._chosen, self._columns.dense(genes)])
        if self._skip_pure:
            pure = np.zeros(len(self._columns.y), dtype=bool)
            self._sums(self._no_gene(), self._live, pure)
            self._settled = self._settled + self._sums(self._no_gene(), np.flatnonzero(pure))
            self._live = self._live[~pure[self._live]]

    def tally(self) -> Tally:
        return Tally(self._settled + self._sums(self._no_gene(), self._live), self._class_sizes)

    def tally_with_each(self, genes: np.ndarray) -> Tally:
        sums = [
            self._sums(np.ascontiguousarray(self._columns.dense(genes[part]).T), self._live)
            for part in blocks(len(genes), _GENES_A_PASS)
        ]
        return Tally(self._settled + np.concatenate(sums), self._class_sizes)

    def _no_gene(self) -> np.ndarray:
        return np.zeros((len(self._columns.y), 1))

    def _sums(
        self, trials: np.ndarray, cells: np.ndarray, pure: np.ndarray | None = None
    ) -> np.ndarray:
        zeros = Tally.zeros(trials.shape[1], len(self._class_sizes))
        job = partial(
            _tally_trials,
            self._chosen,
            trials,
            self._limit,
            self._columns.y,
            self._class_sizes,
            self._log2,
            zeros,
            np.zeros(len(trials), dtype=bool) if pure is None else pure,
        )
        return sum(
            parallel_map(job, [cells[part] for part in blocks(len(cells), _CELLS_A_JOB)]), zeros
        )


@njit(cache=True, nogil=True)
def _tally_trials(
    chosen: np.ndarray,
    trials: np.ndarray,
    limit: float,
    y: np.ndarray,
    class_sizes: np.ndarray,
    log2: np.ndarray,
    zeros: np.ndarray,
    pure: np.ndarray,
    cells: np.ndarray,
) -> np.ndarray:
    """Tally `cells` with each column of `trials` added, and mark those pure with the first."""
    n_cells, n_trials = trials.shape
    table = np.empty((n_trials, len(cells), len(class_sizes)), np.uint32)
    counts = np.empty((len(class_sizes), _CELLS_A_STEP, n_trials), np.int64)
    room = np.empty((_CELLS_A_STEP, n_cells))
    for first in range(0, len(cells), _CELLS_A_STEP):
        step = cells[first : first + _CELLS_A_STEP]
        room.fill(limit)
        counts.fill(0)
        for gene in range(len(chosen)):
            for slot in range(len(step)):
                value = chosen[gene, step[slot]]
                for other in range(n_cells):
                    room[slot, other] -= (chosen[gene, other] - value) ** 2
        # Each neighbour's row serves several cells and every trial while it is in cache.
        for other in range(n_cells):
            label = np.uint64(y[other])
            for slot in range(len(step)):
                left, cell = room[slot, other], np.uint64(step[slot])
                if left >= 0:
                    for trial in range(n_trials):
                        gap = trials[other, trial] - trials[cell, trial]
                        counts[label, slot, trial] += gap * gap <= left
        for slot in range(len(step)):
            pure[step[slot]] = True
            for column in range(len(class_sizes)):
                if counts[column, slot, 0] and column != y[step[slot]]:
                    pure[step[slot]] = False
                for trial in range(n_trials):
                    table[trial, first + slot, column] = counts[column, slot, trial]
    sums, rows, labels = zeros.copy(), np.arange(len(cells)).astype(np.uint32), y[cells]
    for trial in range(n_trials):
        add_to_tally(sums[trial], table[trial], rows, labels, class_sizes, log2)
    return sums
