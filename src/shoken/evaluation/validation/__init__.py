"""How right a search is on a hospital's own reports."""
