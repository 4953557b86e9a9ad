"""Reference tables and the identifiers that name samples and genes."""
