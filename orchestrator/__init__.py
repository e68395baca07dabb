"""Builds the FMUs, runs scenarios through them and scores the results."""
