"""Files that users bring, turned into records."""
