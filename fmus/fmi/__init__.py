"""The one FMI layer that every component shares."""
