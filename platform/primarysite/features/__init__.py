"""Assays to numeric matrices. Nothing here is learnt from data."""
