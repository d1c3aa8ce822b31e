"""Work that runs over time."""
