"""The kinds of test that a protocol file can hold, each with its geometry."""
