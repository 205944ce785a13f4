"""De-identified image and report data sets from a PACS and RIS export."""
