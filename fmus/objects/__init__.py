"""The MovingObjects FMU: targets and scenery."""
