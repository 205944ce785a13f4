"""Finding graphs and labels from Japanese and Chinese radiology reports."""
