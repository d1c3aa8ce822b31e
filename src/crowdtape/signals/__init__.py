"""From posts, articles and candles to one row per coin and period."""
