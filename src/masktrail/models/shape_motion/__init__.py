"""STCN with object shape extraction and object motion prediction. See docs/shape-motion.md."""

from masktrail.models.shape_motion.network import ShapeMotion
from masktrail.models.shape_motion.predictor import MotionPredictor
from masktrail.models.shape_motion.settings import SIZES, MotionSettings, ShapeMotionSettings

__all__ = ["SIZES", "MotionPredictor", "MotionSettings", "ShapeMotion", "ShapeMotionSettings"]
