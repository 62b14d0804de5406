"""A choice of frames."""

import re
from dataclasses import dataclass

from masktrail.core.errors import MasktrailError


@dataclass(frozen=True)
class Span:
    """Frames `start`, `start + step`, ... before `stop`, counted from 0 at the start of the video."""

    start: int = 0
    stop: int | None = None
    step: int = 1

    def __post_init__(self) -> None:
        if self.start < 0 or self.step < 1 or (self.stop is not None and self.stop <= self.start):
            raise MasktrailError(f"frames {self} hold no frame: need 0 <= START < STOP and STEP >= 1")

    @classmethod
    def parse(cls, text: str) -> "Span":
        """Read `START:STOP[:STEP]`, where any number may be left out."""
        match = re.fullmatch(r"(\d*):(\d*)(?::(\d*))?", text.replace(" ", ""))
        if match is None:
            raise MasktrailError(f"frames {text!r} are not of the form START:STOP[:STEP]")
        start, stop, step = match.groups()
        return cls(int(start or 0), int(stop) if stop else None, int(step or 1))

    def __contains__(self, index: int) -> bool:
        before_stop = self.stop is None or index < self.stop
        return self.start <= index and before_stop and (index - self.start) % self.step == 0

    def __str__(self) -> str:
        return f"{self.start}:{'' if self.stop is None else self.stop}:{self.step}"

    def indices(self, length: int) -> range:
        """The chosen frames of a video that has `length` of them."""
        return range(length)[self.start : self.stop : self.step]
