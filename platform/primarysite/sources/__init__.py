"""The outside services: list, download, verify. No database."""
