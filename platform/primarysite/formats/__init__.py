"""Files to validated Arrow tables. A module per format; no database."""
