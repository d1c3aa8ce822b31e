"""X: its filtered stream and recent search, under a spending cap."""
