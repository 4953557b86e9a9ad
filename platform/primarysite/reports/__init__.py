"""Figures and HTML. No database."""
