"""One parser for each wire format. None of them touches the network."""
