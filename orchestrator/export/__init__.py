"""Gives a test to other FMI tools."""
