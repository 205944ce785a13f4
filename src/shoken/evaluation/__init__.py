"""Measuring predictions against reference annotations."""
