"""Small made-up data sets."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

FORMATS = {"dense": np.asarray, "csr": sparse.csr_matrix, "csc": sparse.csc_matrix}


def annotated(X, y, **obs):
    return AnnData(
        X,
        obs=pd.DataFrame({"label": y, **obs}, index=[f"c{i}" for i in range(X.shape[0])]),
        var=pd.DataFrame(index=[f"g{i}" for i in range(X.shape[1])]),
    )


def awkward(seed, n_cells=None, n_genes=12):
    """Values on a coarse grid, so that ties and exact boundaries are common."""
    rng = np.random.default_rng(seed)
    n_cells, n_classes = n_cells or rng.choice([14, 64, 65, 150, 330]), rng.integers(2, 5)
    y = rng.permutation(
        np.r_[np.arange(3 * n_classes) % n_classes, rng.integers(n_classes, size=n_cells)][:n_cells]
    )
    shift = rng.integers(0, 7, (n_classes, n_genes)) * (rng.random(n_genes) < 0.7)
    X = np.clip(shift[y] + rng.integers(-3, 5, (n_cells, n_genes)), 0, 10).astype(float)
    X *= rng.random(X.shape) < rng.uniform(0.3, 1.3, n_genes)
    X[:, 1] = X[:, 0]
    X[:, 2] = 10 - X[:, 3]
    X[:, 4] -= 4
    X[:, 5] = 7
    return X, y


def counts(seed=0, sizes=(60, 50, 40), n_genes=120, markers=3):
    """Counts in which genes `markers * c` onward mark the class `type<c>`."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    rates = np.tile(rng.uniform(0.2, 2, n_genes), (len(y), 1))
    for label in range(len(sizes)):
        own = slice(markers * label, markers * (label + 1))
        rates[:, own] = np.where(y[:, None] == label, 9, 0.1)
    X = sparse.csr_matrix(rng.poisson(rates).astype(np.float32))
    return annotated(X, [f"type{label}" for label in y])


def positions(adata, key):
    return adata.var_names.get_indexer(adata.uns[key]["genes"]).tolist()
