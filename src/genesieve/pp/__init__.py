"""Gene selectors in scanpy's manner."""

from genesieve.pp._fisher_score import fisher_score
from genesieve.pp._selectors import (
    conditional_entropy,
    fisher_sweep,
    fusion_entropy,
    granular_reduct,
    marker_panel,
    self_information,
)

__all__ = [
    "conditional_entropy",
    "fisher_score",
    "fisher_sweep",
    "fusion_entropy",
    "granular_reduct",
    "marker_panel",
    "self_information",
]
