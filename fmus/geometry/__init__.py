"""Plane geometry that the components share."""
