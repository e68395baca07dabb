"""Loads FMUs and steps them together."""
