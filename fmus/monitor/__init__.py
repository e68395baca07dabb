"""Judges one run from ground truth."""
