"""Heat maps: the confusion matrix, and `theta` by `alpha`."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from genesieve.pl import _style as style
from genesieve.pl._inputs import result, rows, score_label
from genesieve.pl.canvas import Save, finish, start

_MOST_NAMED_CLASSES = 100


def confusion(
    adata: AnnData,
    method: str | None = None,
    *,
    classifier: str = "logistic",
    protocol: str | None = None,
    key: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
) -> Axes | None:
    """What each class's held-out cells were called, in percent of the class.

    By default it shows the first method, `nested`.
    """
    evaluation = result(adata, key, "confusion", "Run gs.tl.cross_validate first.")
    wanted = {"method": method, "classifier": classifier, "protocol": protocol}
    pairs, classes = rows(evaluation["confusion"], **wanted), rows(evaluation["classes"], **wanted)
    names = pd.Index(classes["class"].astype(str))
    counts = np.zeros((len(names), len(names)))
    true, called = (names.get_indexer(pairs[side].astype(str)) for side in ("true", "predicted"))
    counts[true, called] = pairs["n_cells"]
    shares = np.ma.masked_equal(counts, 0) / counts.sum(axis=1, keepdims=True)
    side = float(np.clip(0.34 * len(names), 1.8, max(4.2, min(0.17 * len(names), 14))))
    ax = start(ax, side, side)
    named, size = len(names) <= _MOST_NAMED_CLASSES, min(style.SMALL, 38 * side / len(names))
    optimistic = " (published, optimistic)" * (protocol == "published")
    style.dress(ax, f"Called{optimistic}", "True class")
    _heat(ax, shares, Normalize(0, 1), "Share of the true class", size if named else None)
    labels = style.as_text(names) if named else []
    marks = ["" if scored else " (not scored)" for scored in classes["scored"]]
    ax.set_xticks(range(len(labels)), labels)
    ax.set_yticks(range(len(labels)), [a + b for a, b in zip(labels, marks, strict=False)])
    ax.tick_params(labelsize=min(style.SMALL, size + 1.5))
    style.slant_names(ax)
    ax.invert_yaxis()
    return finish(ax, "confusion", show, save)


def sensitivity(
    adata: AnnData,
    *,
    metric: str = "accuracy",
    protocol: str = "nested",
    key: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
) -> Axes | None:
    """The held-out score of `fi_si` at every `theta` and `alpha`, in percent."""
    advice = 'Run gs.tl.cross_validate with `sensitivity="svm"` first.'
    evaluation = result(adata, key, "sensitivity", advice)
    label, table = score_label(evaluation, metric), evaluation["sensitivity"]
    grid = rows(table, protocol=protocol).pivot(index="theta", columns="alpha", values=metric)
    values, ax = np.ma.masked_invalid(grid.to_numpy()), start(ax, 3.3, 3.1)
    style.dress(ax, "alpha", "theta")
    # A span of at least ten points keeps trifling differences from looking large.
    span = Normalize(max(min(values.min(), values.max() - 0.1), 0), max(values.max(), 0.1))
    optimistic = "\n(published, optimistic)" * (protocol == "published")
    _heat(ax, values, span, label + optimistic, style.SMALL)
    ax.set_xticks(range(grid.shape[1]), [f"{alpha:g}" for alpha in grid.columns])
    ax.set_yticks(range(grid.shape[0]), [f"{theta:g}" for theta in grid.index])
    return finish(ax, "sensitivity", show, save)


def _heat(
    ax: Axes, shares: np.ma.MaskedArray, span: Normalize, label: str, text_size: float | None
) -> None:
    y, x = (np.arange(length + 1) - 0.5 for length in shares.shape)
    cells = ax.pcolor(x, y, shares, cmap="Blues", norm=span, edgecolors="white", linewidth=0.5)
    ax.spines[:].set(visible=True, color=style.FAINT)
    for row, column in np.argwhere(shares.filled(0) >= 0.005) if text_size else []:
        share = shares[row, column]
        ink = "white" if span(share) > 0.6 else style.INK
        ax.text(
            column, row, f"{100 * share:.0f}", ha="center", va="center", size=text_size, color=ink
        )
    width, height = np.array(ax.bbox.size) / ax.figure.dpi
    tall = min(1, 2.6 / height)
    place = ax.inset_axes((1 + 0.12 / width, 1 - tall, 0.12 / width, tall))
    bar = ax.figure.colorbar(cells, cax=place)
    bar.set_label(label, fontsize=style.SMALL, color=style.INK)
    place.spines[:].set_visible(False)
    place.tick_params(labelsize=style.SMALL, color=style.GREY, labelcolor=style.INK)
    style.percent(place.yaxis)
