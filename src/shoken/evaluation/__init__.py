"""Measuring graphs, labels and generated reports against references."""
