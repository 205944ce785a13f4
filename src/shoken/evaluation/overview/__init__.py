"""An archive at a glance, and where its reading is doubtful."""
