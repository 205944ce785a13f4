"""Making references: what to annotate next, a first draft of it, and how far annotators agree."""
