"""Region similarity J and boundary measure F."""

from masktrail.metrics.boundary import boundary_f

__all__ = ["boundary_f"]
