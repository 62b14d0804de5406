"""Training clips for the shape-and-motion network: from real videos, and simulated from stills."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator

from masktrail.core import Instance, MasktrailError
from masktrail.core.boxes import Floats, box_area, centres, sides
from masktrail.models.shape_motion import ShapeMotionSettings
from masktrail.motion import Matrix
from masktrail.train.data.canvas import Random, around, paste, placing, shoot, turning
from masktrail.train.data.corpus import Corpus, Example, Sheet
from masktrail.train.data.light import Light
from masktrail.train.shape_motion.recipes import ShapeMotionRecipe
from masktrail.train.task import Batch

_SMALLEST = 64
_PASTED = 60_000
"""The first slot of pasted objects."""


@dataclass(frozen=True)
class _Role:
    """An object, and the frames that show it."""

    example: Example
    id: int

    def at(self, example: Example) -> tuple[int, Instance] | None:
        """Its slot and its labels in a frame of its video."""
        return next(
            ((slot, item) for slot, item in enumerate(example.objects, 1) if item.id == self.id), None
        )

    @property
    def box(self) -> Floats:
        return np.array(next(item.box for item in self.example.objects if item.id == self.id))


class Director:
    def __init__(self, corpus: Corpus, recipe: ShapeMotionRecipe, settings: ShapeMotionSettings) -> None:
        self._corpus, self._recipe, self._settings = corpus, recipe, settings
        reels = [[e for e in reel if any(map(_is_usable, e.objects))] for reel in corpus.reels]
        self._reels = [reel for reel in reels if reel]
        self._videos = [reel for reel in self._reels if len(reel[0].reel) > 1]
        if not self._reels:
            raise MasktrailError(f"no labelled object has {_SMALLEST} pixels or more to learn from")

    def draw(self, random: Random, clips: int, skip: int) -> Batch:
        """`pixels` (clips, frames, side, side, 3) and `masks` (clips, frames, objects, side, side).

        `skip` is the most frames of a real video between two of a clip, or 0 for stills alone.
        """
        objects = 1 + (random.random() < self._recipe.second_object)
        real = [bool(skip and self._videos and random.random() >= self._recipe.stills) for _ in range(clips)]
        pixels, masks = zip(
            *(self.film(random, self._recipe.frames, objects, skip * each) for each in real), strict=True
        )
        return {"pixels": np.stack(pixels), "masks": np.stack(masks)}

    def film(
        self, random: Random, frames: int, objects: int, skip: int
    ) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """One clip. An object that its first frame does not show is left out."""
        recipe, size = self._recipe, (self._recipe.crop, self._recipe.crop)
        star, unrest = self._cast(random, bool(skip)), random.random() ** recipe.steadiness
        course = self._course(random, star, frames, skip, unrest)
        # The target may stand in front of another picture, so that it cannot be found by what is around it.
        lifted = random.random() < 0.4 * recipe.pasting
        ground = self._course(random, self._cast(random, False), frames, 0, unrest) if lifted else course
        if lifted and random.random() < 0.5:
            # Ground that the memory has not seen, as when the camera moves on.
            change = int(random.integers(1, frames))
            ground = (
                ground[:change] + self._course(random, self._cast(random, False), frames, 0, unrest)[change:]
            )
        layers = [(star, course)] if lifted else []
        for chance, role in (0.25, star), (0.4 * objects, self._cast(random, False)):
            if random.random() < chance * recipe.pasting:
                extra = role, self._course(random, role, frames, 0, unrest, aside=True)
                if objects == 1 and random.random() < 0.5:
                    # It comes into view after the first frame.
                    extra[1][0] = role.example, placing(np.eye(2), (0, 0), (-1e6, 0))
                layers.insert(int(random.integers(len(layers) + 1)), extra)
        others = [_Role(star.example, item.id) for item in star.example.objects if item.id != star.id]
        light, bent = Light.draw(random, 0.6), not skip and random.random() < 0.33 + 0.4 * recipe.pasting
        pixels, planes = [], []
        for time, (example, matrix) in enumerate(ground):
            view = shoot(self._corpus.sheet(example), matrix, size)
            for number, (role, path) in enumerate(layers):
                if found := role.at(path[time][0]):
                    paste(
                        view,
                        self._corpus.sheet(path[time][0]),
                        found[0],
                        found[1].box,
                        path[time][1],
                        _PASTED + number,
                    )
            view = _bent(view, random, 0.03 * unrest) if bent else view
            slots = [
                _PASTED + number
                for number, _ in sorted(enumerate(layers), key=lambda pair: pair[1][1] is not course)
            ]
            if not lifted:
                own = [found[0] if (found := role.at(example)) else -1 for role in (star, *others)]
                slots = [own[0], *slots, *own[1:]]
            if not time:
                areas = np.bincount(view.slots.ravel(), minlength=max(slots) + 1)
                chosen = [at for at, slot in enumerate(slots) if areas[slot] >= _SMALLEST][:objects]
            planes.append(
                [view.slots == slots[at] for at in chosen] + [np.zeros(size, bool)] * (objects - len(chosen))
            )
            flicker = Light.draw(random, 0.3 * unrest)
            pixels.append(flicker.on(light.on(view.pixels, random), random))
        return np.stack(pixels), np.array(planes)

    def _cast(self, random: Random, moving: bool) -> _Role:
        """Each video or still is as likely as another, and a larger object is likelier."""
        reels = self._videos if moving else self._reels
        reel = reels[random.integers(len(reels))]
        example = reel[random.integers(len(reel))]
        weights = np.array(
            [np.sqrt(item.mask.area) if item.mask and _is_usable(item) else 0 for item in example.objects]
        )
        return _Role(example, example.objects[random.choice(len(weights), p=weights / weights.sum())].id)

    def _course(
        self, random: Random, role: _Role, frames: int, skip: int, unrest: float, aside: bool = False
    ) -> list[tuple[Example, Matrix]]:
        """For each frame of a clip, the picture that shows the object and the view of it."""
        side, settings, box = self._recipe.crop, self._settings, role.box
        extent = float(np.sqrt(box_area(box)))
        # As `follow` will see it, but smaller in proportion to the crop.
        zoom = max(settings.short_side / min(role.example.size), min(settings.focus / extent, 3))
        zoom = min(zoom * random.uniform(0.55, 1.05), 1.1 * side / extent) * (
            random.uniform(0.5, 1) if aside else 1
        )
        pose = turning(random.normal(0, 8), zoom, random.random() < 0.5)
        reach = (0.45 if aside else 0.12) * side + (zoom * sides(box) - side).clip(0) / 2
        middle = side / 2 + reach * random.uniform(-1, 1, 2)
        velocity = random.normal(0, side * (0.1 if aside else 0.05) * self._recipe.steadiness**0.5, 2) * (
            0.3 + unrest
        )
        course = []
        for time, example in enumerate(
            _frames(random, role.example, frames, skip, self._recipe.steadiness > 0)
        ):
            # With a focus, the view keeps to the object.
            if settings.focus and (found := role.at(example)):
                box = np.array(found[1].box)
            degrees, shear = unrest * random.uniform(-1, 1, 2) * (15 if skip else 20, 10)
            wobble = turning(degrees, 1 + unrest * random.uniform(-0.1, 0.1) * (not skip), shear=shear)
            shift = time * velocity + unrest * random.normal(0, 0.03 * side, 2)
            course.append((example, around(middle, wobble, shift, placing(pose, centres(box), middle))))
        return course


def _is_usable(item: Instance) -> bool:
    return item.mask is not None and item.mask.area >= _SMALLEST


def _frames(random: Random, first: Example, count: int, skip: int, even: bool) -> list[Example]:
    """Forwards or backwards from `first`. `skip` counts the video's frames, labelled or not."""
    reel = first.reel
    if not skip:
        return [first] * count
    most = max(skip * (len(reel) - 1) // max(reel[-1].index - reel[0].index, 1), 1)
    gaps = random.integers(1, most + 1, 1 if even else count - 1) * np.ones(count - 1, int)
    ahead, behind = len(reel) - 1 - first.place, first.place
    forwards = random.random() < 0.5 if min(ahead, behind) >= gaps.sum() else ahead >= behind
    places = first.place + np.cumsum([0, *gaps]) * (1 if forwards else -1)
    return [reel[place] for place in places.clip(0, len(reel) - 1)]


def _bent(view: Sheet, random: Random, strength: float) -> Sheet:
    """A thin-plate spline through a dozen points, each moved by about `strength` of the side."""
    side = view.slots.shape[0]
    spline = RBFInterpolator(random.random((12, 2)), random.normal(0, strength * side, (12, 2)))
    coarse = spline(np.indices((14, 14)).reshape(2, -1).T / 13).reshape(14, 14, 2).astype(np.float32)
    sources = cv2.resize(coarse, (side, side)) + np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0)
    return Sheet(
        cv2.remap(view.pixels, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
        cv2.remap(view.slots, sources, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE),
    )
