"""How often an article will have been mentioned when it is 24 hours old."""
