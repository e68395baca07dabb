"""The driving robot."""
