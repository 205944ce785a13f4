"""Running a job over many reports."""
