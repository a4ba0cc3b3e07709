"""The estimators, by scikit-learn's rules and against the functions."""

import pytest
from examples import counts, positions
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import genesieve as gs

PAIRS = {
    "panel": (gs.PanelSelector, gs.pp.marker_panel, {}),
    "fisher": (gs.FisherSelector, gs.pp.fisher_sweep, {}),
    "f_si": (gs.SelfInformationSelector, gs.pp.self_information, {"measure": "mean"}),
    "fr_si": (gs.SelfInformationSelector, gs.pp.self_information, {"measure": "relative"}),
    "fi_si": (gs.SelfInformationSelector, gs.pp.self_information, {}),
    "gsf_sigo": (gs.ConditionalEntropySelector, gs.pp.conditional_entropy, {}),
    "gsf_sigi": (
        gs.ConditionalEntropySelector,
        gs.pp.conditional_entropy,
        {"direction": "backward"},
    ),
    "fusion": (gs.FusionEntropySelector, gs.pp.fusion_entropy, {}),
    "granular": (gs.GranularSelector, gs.pp.granular_reduct, {}),
}


@pytest.mark.parametrize("method", PAIRS)
def test_check_estimator(method):
    estimator, _, settings = PAIRS[method]
    check_estimator(estimator(**settings), on_skip=None)


@pytest.mark.parametrize("method", PAIRS)
def test_estimator_gives_the_functions_genes_and_works_in_a_pipeline(method):
    estimator, function, settings = PAIRS[method]
    adata = counts()
    function(adata, "label", **settings)
    fitted = estimator(**settings).fit(adata.X, adata.obs["label"])
    assert fitted.genes_.tolist() == positions(adata, method)
    assert (fitted.get_support() == adata.var[method]).all()
    pipeline = make_pipeline(estimator(**settings), LogisticRegression())
    assert cross_val_score(pipeline, adata.X, adata.obs["label"], cv=3).mean() > 0.9
