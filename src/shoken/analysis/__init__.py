"""Studying annotated reports: where a model falls short, how far annotators agree, and what to annotate next."""
