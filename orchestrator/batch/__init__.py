"""Runs many tests, in worker processes."""
