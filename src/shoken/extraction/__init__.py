"""Running a model: from the text of a report to its marks."""
