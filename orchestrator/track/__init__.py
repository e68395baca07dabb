"""Scores results that come from a test track or another simulator."""
