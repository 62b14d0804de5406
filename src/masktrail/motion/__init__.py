"""Camera and object motion."""
