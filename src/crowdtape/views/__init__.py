"""Results as charts, HTML and JSON."""
