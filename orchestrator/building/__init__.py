"""Turns the components into .fmu files."""
