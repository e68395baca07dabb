"""Test protocols: their files, the tests that they expand to, and the points."""
