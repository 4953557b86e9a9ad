"""Cross-validations, comparisons and analyses."""
