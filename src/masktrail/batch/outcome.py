"""What became of one video."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Outcome:
    """`objects` counts by label, and `counts` by line or zone, way and label. `seconds` is this batch's.

    `notes` are the cause of a failure, or the warnings of the work.
    """

    video: Path
    folder: Path
    status: Literal["done", "resumed", "skipped", "failed"]
    frames: int = 0
    objects: dict[str, int] = field(default_factory=dict)
    counts: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
