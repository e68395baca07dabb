"""The scenario that users write, and the FMU parameters that it stands for."""
