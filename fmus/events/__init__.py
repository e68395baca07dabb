"""Events that the objects and the driver share: what sets one off, and what it does."""
