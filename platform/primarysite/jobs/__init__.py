"""The work that runs on the queue, as plain functions."""
