"""The default scorer: a small network for crypto headlines and posts."""
