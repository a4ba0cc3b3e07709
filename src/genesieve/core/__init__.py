"""Folds, samples of cells, scaling and nearest-neighbour scoring, on arrays only."""
