"""A multinomial logistic model that grows a gene at a time and says what others would add."""

import numpy as np

from genesieve.core.threads import blocks, parallel_map
from genesieve.selectors.panel.sample import Sample

_RIDGE = 3.0  # times the number of genes, over the effective number of cells
_LEAST_RIDGE = 0.001
_COMMON_SCALE = 0.7
_FIT_STEPS = 8
_BLOCK_GENES = 128

History = list[tuple[np.ndarray, np.ndarray]]


class GrowingLogistic:
    """Arrays are classes x cells or genes x cells, so that sums run along memory."""

    def __init__(self, sample: Sample) -> None:
        n_cells, share = len(sample.y), sample.class_share
        self._weight = sample.weight.astype(np.float32)
        self._inverse_cells = float(sample.weight @ sample.weight)
        self._centre = sample.values @ self._weight
        self._values = sample.values - self._centre[:, None]
        spread = np.sqrt(self._values**2 @ self._weight)
        # Pulling the scales towards a common one favours large fold changes, which replicate.
        common = np.median(spread * sample.scale.span) / sample.scale.divisor
        scale = (1 - _COMMON_SCALE) * spread + _COMMON_SCALE * common
        self._scale = np.clip(scale, 1e-6, 1e6).astype(np.float32)
        self._values /= self._scale[:, None]
        self._squares = self._values**2
        self._truth = (sample.y == np.arange(len(share))[:, None]).astype(np.float32)
        self._own = sample.y * n_cells + np.arange(n_cells)
        edges = np.append(0, np.cumsum(np.bincount(sample.donor)))
        self._donors = list(map(slice, edges[:-1], edges[1:]))
        self._mixing = 1 - ((sample.class_by_donor / share[:, None]) ** 2).sum(axis=1)

        self.genes: list[int] = []
        self._design = np.ones((1, n_cells), dtype=np.float32)
        self._coef = np.log(share).astype(np.float32)[:, None]
        self._evaluate(self._coef)

    @property
    def _ridge(self) -> float:
        return _RIDGE * (len(self.genes) + 1) * self._inverse_cells + _LEAST_RIDGE

    def promise(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's score statistic, and the share of it that donors have in common."""
        self._residual = (self._truth - self._chance) * self._weight
        self._curvature = self._chance * (1 - self._chance) * self._weight
        # What the panel already says of a gene, among the cells in doubt, is no news.
        weighted = self._design * self._curvature.sum(axis=0)
        inverse = self._inverse_gram(weighted)

        def score_test(genes: slice) -> tuple[np.ndarray, ...]:
            values = self._values[genes]
            overlap = values @ weighted.T
            explained = overlap @ inverse
            information = self._squares[genes] @ self._curvature.T
            novelty = 1 - (explained * overlap).sum(axis=1) / (information.sum(axis=1) + 1e-12)
            information = information * np.clip(novelty, 0.05, 1)[:, None] + self._ridge
            scores = np.array([values[:, d] @ self._residual[:, d].T for d in self._donors])
            whole = scores.sum(axis=0) ** 2
            # Products of two different donors' scores vanish for a gene that marks one donor.
            across = (whole - (scores**2).sum(axis=0)) / np.maximum(self._mixing, 0.1)
            shared = np.where(self._mixing > 0.1, across, whole)
            return explained, (whole / information).sum(axis=1), (shared / information).sum(axis=1)

        parts = parallel_map(score_test, blocks(len(self._values), _BLOCK_GENES))
        self._explained, statistic, shared = map(np.concatenate, zip(*parts, strict=True))
        return statistic / 2, np.clip(shared / (statistic + 1e-30), 0.01, 1)

    def gains(self, genes: np.ndarray) -> np.ndarray:
        """How far the penalised loss falls with each of `genes`. `promise` comes first."""
        news = self._values[genes] - self._explained[genes] @ self._design
        score = news @ self._residual.T
        step = score / (news**2 @ self._curvature.T + self._ridge)
        step -= step.mean(axis=1, keepdims=True)
        reach = np.abs(step).max(axis=1) * np.abs(news).max(axis=1)
        step *= np.minimum(1, 30 / (reach + 1e-9))[:, None]  # keeps exp finite
        slope = (step * score).sum(axis=1)
        penalty = self._ridge * (step**2).sum(axis=1) / 2

        def along_step(part: slice) -> np.ndarray:
            shift = step[part, :, None] * news[part, None, :]
            own = shift.reshape(len(shift), -1).take(self._own, axis=1) @ self._weight

            def gain_at(length: np.ndarray) -> np.ndarray:
                odds = np.exp(shift * length[:, None, None])
                total = np.einsum("gkc,kc->gc", odds, self._chance)
                return length * own - np.log(total) @ self._weight - penalty[part] * length**2

            # The score test overrates sparse genes, so try half its step and fit a parabola.
            first = gain_at(np.full(len(shift), 0.5, dtype=np.float32))
            bend = 4 * np.maximum(slope[part] / 2 - first, 1e-12)
            return np.maximum(first, gain_at(np.clip(slope[part] / (2 * bend), 0.125, 2)))

        parts = blocks(len(genes), 2**17 // self._chance.size + 1)
        return np.maximum(np.concatenate(parallel_map(along_step, parts)), 0)

    def add(self, gene: int) -> None:
        """Take `gene` in, and refit by a few steps of L-BFGS from the last fit."""
        self.genes.append(gene)
        self._design = np.vstack([self._design, self._values[gene]])
        self._coef = np.hstack([self._coef, np.zeros_like(self._coef[:, :1])])
        doubt = (self._chance * (1 - self._chance)).mean(axis=0) * self._weight
        inverse = self._inverse_gram(self._design * doubt)
        history: History = []
        objective, gradient = self._evaluate(self._coef), self._gradient()
        for _ in range(_FIT_STEPS):
            step = -_quasi_newton(gradient, inverse, history)
            while (fall := objective - self._evaluate(self._coef + step)) < -1e-6:
                step *= 0.3
            self._coef += step
            objective -= fall
            if fall <= 1e-4 * objective:
                break
            before, gradient = gradient, self._gradient()
            if np.vdot(step, gradient - before) > 1e-12:
                history.append((step, gradient - before))

    def predict(self, values: np.ndarray) -> np.ndarray:
        """Class probabilities of other cells, from their values of the genes taken so far."""
        standard = (values - self._centre[self.genes, None]) / self._scale[self.genes, None]
        return _softmax(self._coef[:, 1:] @ standard + self._coef[:, :1])

    def _evaluate(self, coef: np.ndarray) -> float:
        """Move the probabilities and the loss to `coef`, and give the penalised loss."""
        self._chance = _softmax(coef @ self._design)
        self.own_chance = self._chance.take(self._own)
        self.loss = -float(np.log(self.own_chance) @ self._weight)
        return self.loss + self._ridge * float((coef[:, 1:] ** 2).sum()) / 2

    def _gradient(self) -> np.ndarray:
        gradient = ((self._chance - self._truth) * self._weight) @ self._design.T
        gradient[:, 1:] += self._ridge * self._coef[:, 1:]
        return gradient

    def _inverse_gram(self, weighted: np.ndarray) -> np.ndarray:
        gram = weighted @ self._design.T + self._ridge * np.eye(len(weighted))
        return np.linalg.inv(gram).astype(np.float32)


def _softmax(logits: np.ndarray) -> np.ndarray:
    # The floor keeps products of these clear of denormal numbers, which are slow.
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -25))
    return odds / odds.sum(axis=0)


def _quasi_newton(gradient: np.ndarray, inverse: np.ndarray, history: History) -> np.ndarray:
    """L-BFGS's estimate of the inverse Hessian times `gradient`, starting from `inverse`."""
    if not history:
        return gradient @ inverse
    *earlier, (step, change) = history
    curvature = np.vdot(step, change)
    along = np.vdot(step, gradient) / curvature
    direction = _quasi_newton(gradient - along * change, inverse, earlier)
    return direction + (along - np.vdot(change, direction) / curvature) * step
