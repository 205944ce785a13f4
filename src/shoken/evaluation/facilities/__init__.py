"""Where a model falls short, facility by facility, and why."""
