"""What a reader is told besides its path."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from masktrail.core import Clip, Size


@dataclass(frozen=True)
class Context:
    """`like` is the ground truth that the labels answer to. `media` is the user's footage, of `size`."""

    like: Sequence[Clip] = ()
    media: Path | None = None
    size: Size | None = None
