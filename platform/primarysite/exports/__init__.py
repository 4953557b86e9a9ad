"""Assays' values, written as other tools read them. No database."""
