"""Other makers' FMUs, tied to the bench by maps."""
