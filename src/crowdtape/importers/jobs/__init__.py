"""The import of one file, with what it learns from batch to batch: a class for each kind."""
