"""How the camera and the objects move. Shared by both jobs."""

from masktrail.motion.affine import Matrix, compose, invert, move_boxes, move_points, warp
from masktrail.motion.camera import CameraMotion
from masktrail.motion.kalman import Kalman

__all__ = ["CameraMotion", "Kalman", "Matrix", "compose", "invert", "move_boxes", "move_points", "warp"]
