"""Honest measurement: the walk-forward splitter, metrics, significance tests and placebos."""
