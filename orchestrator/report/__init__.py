"""Pages that show results: each is one HTML file that works offline."""
