"""Who did what, and who was erased."""
