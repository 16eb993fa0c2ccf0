"""Datasets, transforms and the synthetic set."""
