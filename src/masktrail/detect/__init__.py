"""Find, outline and track every object of some classes. docs/detect.md is the manual."""

from masktrail.detect.counting import Line, Tally, Zone
from masktrail.detect.job import DetectSummary, detect_frames, detect_to_run
from masktrail.detect.labelling import add_masks
from masktrail.detect.session import DetectSession

__all__ = [
    "DetectSession",
    "DetectSummary",
    "Line",
    "Tally",
    "Zone",
    "add_masks",
    "detect_frames",
    "detect_to_run",
]
