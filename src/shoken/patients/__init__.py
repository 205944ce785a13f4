"""What one patient's reports say together: each lesion's timeline."""
