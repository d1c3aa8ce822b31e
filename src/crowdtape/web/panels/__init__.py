"""The questions that the dashboard asks, a module for each page."""
