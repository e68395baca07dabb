"""Sweeps: many runs over grids and random draws, and searches for where a test starts to fail."""
