"""The forward search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from genesieve.core.sampling import sample_cells
from genesieve.selectors.panel.logistic import GrowingLogistic
from genesieve.selectors.panel.neighbours import neighbour_gains
from genesieve.selectors.panel.sample import Sample, dense_part
from genesieve.selectors.panel.shortlist import Profiles, shortlist, without_repeats
from genesieve.selectors.panel.task import Task, affordable

_SHORTLIST = 600
_FINALISTS = 24
_RANK_PRIOR = 0.2
_MIX = 0.5


@dataclass(frozen=True)
class Step:
    gene: int
    gain: float
    model: GrowingLogistic  # the search's own, so good until the next step


class Search:
    """A shortlist and a sample, from the cells whose `y` is not -1."""

    def __init__(self, task: Task, y: np.ndarray, profiles: Profiles, n_genes: int) -> None:
        self.task, self.n_genes = task, n_genes
        wanted, size = n_genes - len(task.include), max(_SHORTLIST, 2 * n_genes)
        eligible = task.allowed & profiles.varies
        lists = [shortlist(profiles, eligible & (task.cost <= task.budget), size)]
        if task.budget < np.inf:
            within_share = task.cost <= task.budget / max(wanted, 1)
            lists.append(shortlist(profiles, eligible & within_share, size // 2))
        if task.budget < np.inf or len(lists[0]) < wanted:
            lists.append(task.cheapest(wanted, profiles.varies))
        self.genes = without_repeats(task.include, *lists)
        self._varies = profiles.varies[self.genes]

        cells = np.flatnonzero(y >= 0)
        cells = cells[sample_cells(y[cells], task.search_cells, task.seed)]
        class_weight = np.zeros(y.max() + 1)
        class_weight[y[cells]] = task.class_weight[task.y[cells]]
        values = dense_part(task.X, cells, self.genes)
        self.sample = Sample.of(values, y[cells], task.donor[cells], class_weight)
        rank = np.maximum(np.arange(len(self.genes)) - len(task.include), 0)
        self._prior = (1 + rank / (2 * len(class_weight))) ** -_RANK_PRIOR

    def steps(self, thrift: float = 0.0, exact: bool = True) -> Iterator[Step]:
        """Add genes one by one.

        With `thrift`, a gene's gain is discounted by its share of the budget left. Unless the
        size is `exact`, nothing is put by for later genes and the search ends with the budget.
        """
        model, rng = GrowingLogistic(self.sample), np.random.default_rng(self.task.seed)
        cost, left = self.task.cost[self.genes], self.task.budget
        free = np.ones(len(self.genes), dtype=bool)
        for position in range(self.n_genes):
            to_come = self.n_genes - position - 1
            if position < len(self.task.include):
                open_genes = np.array([position])
            else:
                open_genes = np.flatnonzero(affordable(cost, free, left, to_come if exact else 0))
                if len(open_genes) == 0:
                    return
                if self._varies[open_genes].any():
                    open_genes = open_genes[self._varies[open_genes]]
            favour = self._prior / (1 + thrift * cost * (to_come + 1) / max(left, 1e-30))
            gene, gain = self._best(model, open_genes, favour, rng)
            model.add(gene)
            free[gene] = False
            if position >= len(self.task.include):
                left = max(left - cost[gene], 0)
            yield Step(int(self.genes[gene]), gain, model)

    def _best(
        self,
        model: GrowingLogistic,
        genes: np.ndarray,
        favour: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[int, float]:
        promise, agreement = model.promise()
        favour = favour * agreement
        finalists = genes[np.argsort(-(promise * favour)[genes], kind="stable")[:_FINALISTS]]
        local = neighbour_gains(self.sample, model.genes, finalists, 1 - model.own_chance, rng)
        gains = (1 - _MIX) * model.gains(finalists) + _MIX * local
        # Measured from zero or the worst, since a discount would flatter a negative gain.
        best = np.argmax((gains - min(gains.min(), 0)) * favour[finalists])
        return int(finalists[best]), float(gains[best])
