"""marginlab against its peers: the same data, one thread, and answers that must agree."""
