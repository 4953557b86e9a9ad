"""The parts of the recipe `ensemble`."""
