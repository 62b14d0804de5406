"""Following with a trained shape-and-motion network."""

from masktrail.follow.shape_motion.engine import ShapeMotionEngine

__all__ = ["ShapeMotionEngine"]
