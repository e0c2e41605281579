"""Metrics, folds, sweeps, comparisons and significance."""
