"""VADER (Hutto and Gilbert 2014) as compiled kernels, equal to vaderSentiment 3.3.2."""
