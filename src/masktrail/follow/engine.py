"""What a session asks of the model and the per-video state behind it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from masktrail.core import Instance, Mask, Picture
from masktrail.follow.prompt import Prompt


@dataclass(frozen=True)
class Outline:
    """An object in one frame. Its mask is empty if it is absent. A `given` mask is the user's very own."""

    mask: Mask
    score: float
    given: bool = False


class Engine(Protocol):
    """Its prompts are checked, and each holds all that was said of its object in the frame."""

    most_objects: int

    def reset(self) -> None:
        """Forget all objects and frames."""

    def step(self, picture: Picture, prompts: Sequence[Prompt], taken: Sequence[Mask]) -> None:
        """Remember the latest frame, and follow the objects into the next. None gets a pixel of `taken`."""

    def prompt(self, prompts: Sequence[Prompt]) -> None:
        """Add or correct objects in the latest frame."""

    def drop(self, id: int) -> None:
        """Forget an object."""

    def recall(
        self, picture: Picture, known: Sequence[Instance], prompted: Collection[int], gap: bool
    ) -> None:
        """As `step`, for a frame whose masks are known."""

    def outlines(self) -> dict[int, Outline]:
        """The latest frame's objects by id, with no pixel in two masks."""
