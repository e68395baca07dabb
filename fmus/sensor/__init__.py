"""The range and tracking sensor."""
