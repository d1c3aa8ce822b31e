"""The models of "Sensing Social Media Signals for Cryptocurrency News", section 4."""
