"""How posts frame crypto: guided frames, discovered ones, and their shares over time."""
