"""Scores for generated reports: clinical efficacy, finding-level F1 and text overlap."""
