"""What a user says about one object in one frame."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from masktrail.core import Box, Mask, MasktrailError, Size

MOST_OBJECTS = 1000
MOST_CLICKS = 100
_LARGEST = 2**31 - 1

Click = tuple[float, float]


@dataclass(frozen=True)
class Prompt:
    """A `mask`, or a `box` and clicks on and off the object, in any mix.

    A mask is a `Mask` or an array (height, width) that is not zero on the object. An empty mask says that
    the object is not in this frame. `frame` is None for the first frame that is followed.
    """

    id: int
    frame: int | None = None
    label: str | None = None
    mask: Mask | None = None
    box: Box | None = None
    points: Sequence[Click] = ()
    negative_points: Sequence[Click] = ()

    def __post_init__(self) -> None:
        if not _is_whole(self.id, 1):
            raise MasktrailError(f"an object's id is a whole number from 1 to {_LARGEST}, not {self.id!r}")
        if self.frame is not None and not _is_whole(self.frame, 0):
            raise MasktrailError(f"a prompt's frame is a whole number from 0, not {self.frame!r}")
        if self.label is not None and not isinstance(self.label, str):
            raise MasktrailError(f"{self}: the label {self.label!r} is not text")
        if not (self.mask is None or isinstance(self.mask, Mask) or np.ndim(self.mask) == 2):
            raise MasktrailError(f"{self}: a mask has the shape (height, width), not {np.shape(self.mask)}")
        plain = {
            "frame": None if self.frame is None else int(self.frame),
            "id": int(self.id),
            "mask": self.mask
            if self.mask is None or isinstance(self.mask, Mask)
            else Mask.from_array(self.mask),
            "box": None if self.box is None else self._numbers(self.box, "box", "x0, y0, x1, y1"),
            "points": tuple(self._numbers(point, "point", "x, y") for point in self.points),
            "negative_points": tuple(self._numbers(point, "point", "x, y") for point in self.negative_points),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if self.mask is None and self.box is None and not self.clicks:
            raise MasktrailError(f"{self} has no mask, box or point")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise MasktrailError(f"{self}: the box {_text(self.box)} needs x0 < x1 and y0 < y1")
        if len(self.clicks) > MOST_CLICKS:
            raise MasktrailError(f"{self} has {len(self.clicks)} points: the limit is {MOST_CLICKS}")

    def __str__(self) -> str:
        return f"the prompt for object {self.id}" + ("" if self.frame is None else f" in frame {self.frame}")

    @property
    def clicks(self) -> list[Click]:
        return [*self.points, *self.negative_points]

    @property
    def shows_object(self) -> bool:
        """Whether this says where the object is, and not only where it is not."""
        return bool(self.box or self.points or (self.mask and self.mask.area))

    def fitted(self, size: Size) -> "Prompt":
        """This prompt with its box cut to a frame of `size`. Refuses one that does not belong there."""
        height, width = size
        if self.mask and self.mask.size != size:
            drawn = f"{self.mask.size[1]}x{self.mask.size[0]}"
            raise MasktrailError(f"{self}: the mask is {drawn} pixels, but the frame is {width}x{height}")
        for x, y in self.clicks:
            if not (0 <= x < width and 0 <= y < height):
                raise MasktrailError(
                    f"{self}: the point {_text((x, y))} is outside the {width}x{height} frame"
                )
        if self.box is None:
            return self
        x0, y0, x1, y1 = np.clip(self.box, 0, [width, height] * 2).tolist()
        if x0 == x1 or y0 == y1:
            raise MasktrailError(f"{self}: the box {_text(self.box)} is outside the {width}x{height} frame")
        return replace(self, box=(x0, y0, x1, y1))

    def followed_by(self, later: "Prompt") -> "Prompt":
        """Both as one. A later mask starts afresh, a later box replaces the box, and clicks add up."""
        if later.mask is not None:
            return replace(later, label=later.label or self.label)
        return replace(
            self,
            label=later.label or self.label,
            box=later.box or self.box,
            points=(*self.points, *later.points),
            negative_points=(*self.negative_points, *later.negative_points),
        )

    def _numbers(self, values: Sequence[float], name: str, form: str) -> tuple[float, ...]:
        try:
            numbers = () if isinstance(values, str) else tuple(map(float, values))
        except (TypeError, ValueError, OverflowError):
            numbers = ()
        if len(numbers) != form.count(",") + 1 or not all(map(math.isfinite, numbers)):
            raise MasktrailError(f"{self}: the {name} {values!r} is not the numbers {form}")
        return numbers


def merged(prompts: Iterable[Prompt], size: Size) -> list[Prompt]:
    """The prompts of one frame of `size`, checked against it, as one for each object."""
    by_id: dict[int, Prompt] = {}
    for prompt in (prompt.fitted(size) for prompt in prompts):
        by_id[prompt.id] = by_id[prompt.id].followed_by(prompt) if prompt.id in by_id else prompt
    return list(by_id.values())


def first_of_each(prompts: Iterable[Prompt]) -> list[Prompt]:
    """The earliest prompt for each object."""
    first: dict[int, Prompt] = {}
    for prompt in prompts:
        first[prompt.id] = min(first.get(prompt.id, prompt), prompt, key=lambda item: item.frame or 0)
    return list(first.values())


def check_count(objects: int, most: int = MOST_OBJECTS) -> None:
    if objects > most:
        raise MasktrailError(f"{objects} objects are prompted: the limit is {most}")


def _is_whole(value: object, least: int) -> bool:
    return (
        isinstance(value, int | np.integer)
        and not isinstance(value, bool)
        and least <= int(value) <= _LARGEST
    )


def _text(numbers: Sequence[float]) -> str:
    return ",".join(f"{number:g}" for number in numbers)
