"""The reference controller: the function under test, until the user brings their own."""
