"""Posts and prices -> a call for each day: buy, hold or sell, with its probabilities."""
