"""The data, folds and score that every method is held to. Both environments import this."""

import warnings
from pathlib import Path

import anndata as ad
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

WORK = Path(__file__).resolve().parents[1] / "work"
SIZES = (5, 10, 20, 40)
N_FOLDS = 3


def prepared_path(name: str) -> Path:
    return WORK / "data" / f"{name}.h5ad"


def split(name: str, fold: int) -> tuple[ad.AnnData, ad.AnnData]:
    """The training and the test cells of one fold of a prepared data set."""
    adata = ad.read_h5ad(prepared_path(name))
    splitter = StratifiedKFold(N_FOLDS, shuffle=True, random_state=0)
    train, test = list(splitter.split(adata.obs, adata.obs["label"]))[fold]
    return adata[train].copy(), adata[test].copy()


def macro_f1(train: ad.AnnData, test: ad.AnnData, genes: list[str]) -> float:
    """Held-out macro-F1 in percent: the mean of 5-nearest-neighbours and logistic regression."""
    known, unseen = (part[:, genes].to_df().to_numpy() for part in (train, test))
    models = [
        make_pipeline(MinMaxScaler(), KNeighborsClassifier(5)),
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)),
    ]
    with warnings.catch_warnings(action="ignore"):
        guesses = [model.fit(known, train.obs["label"]).predict(unseen) for model in models]
    return 100 * float(np.mean([f1_score(test.obs["label"], g, average="macro") for g in guesses]))
