"""One rule for each kind of test: when a run ends, whether it is valid, and its score."""
