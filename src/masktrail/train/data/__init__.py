"""From label files to pictures that a network can learn from."""
