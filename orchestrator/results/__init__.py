"""What a batch leaves behind: results.json and the traces."""
