"""Tables, bulk copy, queries and access. All SQL lives here or in a migration."""
