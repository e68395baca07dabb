"""What turns a controller that a user wrote as a plain Python class into a model."""
