"""Records, markup, graph rules and text folding: what every other layer speaks."""
