"""Reading reports from files, and writing records to them."""
