"""marginlab against its peers: both called from Python, on the same data, with answers that must agree."""
