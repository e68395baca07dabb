"""What each component shows to the others: its outputs and the parameters that they copy."""
