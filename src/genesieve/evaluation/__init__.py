"""Protocols, classifiers and statistics, on arrays only."""
