"""Pictures in, from files, image folders, cameras and streams, and H.264 out."""

from masktrail.video.drawing import colour, draw
from masktrail.video.encoder import write_video
from masktrail.video.images import image_files, read_image
from masktrail.video.opening import open_video
from masktrail.video.overlay import Annotate, OverlayWriter
from masktrail.video.video import LONGEST_SIDE, Video

__all__ = [
    "LONGEST_SIDE",
    "Annotate",
    "OverlayWriter",
    "Video",
    "colour",
    "draw",
    "image_files",
    "open_video",
    "read_image",
    "write_video",
]
