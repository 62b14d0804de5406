"""Teaching the shape-and-motion network, and its motion module."""
