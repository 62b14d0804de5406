"""Follow prompted objects through a video."""
