"""The bundle, and training and classifying with one. No database."""
