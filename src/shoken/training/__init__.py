"""Training models. Only this package imports torch."""
