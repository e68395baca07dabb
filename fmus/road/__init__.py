"""Paths, tables and road surfaces, shared by the components that use them."""
