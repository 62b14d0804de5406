"""The types that every other package passes around. They need numpy and nothing else."""

from masktrail.core.clip import Clip, Replay
from masktrail.core.errors import MasktrailError, MasktrailWarning
from masktrail.core.frame import Box, Frame, Instance, Picture, Size
from masktrail.core.mask import Mask
from masktrail.core.span import Span

__all__ = [
    "Box",
    "Clip",
    "Frame",
    "Instance",
    "Mask",
    "MasktrailError",
    "MasktrailWarning",
    "Picture",
    "Replay",
    "Size",
    "Span",
]
