"""SAM 2.1 on windows of any size."""

from masktrail.models.sam2.network import DEFAULT_MODEL, Candidates, Encoded, Memory, Point, Reading, Sam2
from masktrail.models.sam2.window import Window

__all__ = ["DEFAULT_MODEL", "Candidates", "Encoded", "Memory", "Point", "Reading", "Sam2", "Window"]
