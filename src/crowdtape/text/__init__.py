"""What a text says: its cleaning, its coins and its sentiment."""
