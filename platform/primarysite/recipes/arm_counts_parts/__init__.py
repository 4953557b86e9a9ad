"""The parts of the recipe `arm-counts`."""
