"""Live services -> records."""
