"""Short clips for HT-VIS: crops of real frames or of a still, under a simulated camera."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Instance, Size
from masktrail.core.boxes import Floats, box_area, box_at, centres, common, frame_box, shared_area, sides
from masktrail.models.ht_vis.settings import MULTIPLE
from masktrail.motion import Matrix, move_points
from masktrail.train.data.canvas import Random, around, paste, placing, shoot, spread, turning
from masktrail.train.data.corpus import Corpus, Example, Sheet
from masktrail.train.data.light import Light, cast_shadows
from masktrail.train.ht_vis.recipes import HtVisRecipe

_ON_OBJECTS = 0.65
"""The share of crops that are aimed at an object. The rest show the background that gives false alarms."""
_VISIBLE = 0.5
_FARTHEST_FRAME = 4


@dataclass(frozen=True)
class Actor:
    """An object in a shot, under `slot`. One that is mostly cut off or hidden is not `clear`."""

    slot: int
    identity: int
    label: str
    box: Floats
    clear: bool


@dataclass(frozen=True)
class Shot:
    """A frame of a clip, which shows `example` through `matrix`.

    On a `backdrop` the example is distorted until none of its objects is left, so only the actors are there.
    """

    view: Sheet
    actors: list[Actor]
    example: Example
    matrix: Matrix
    backdrop: bool


@dataclass(frozen=True)
class _Copy:
    """The object in `slot`, on its way. A `decoy` is its outline filled with the ground at that offset."""

    slot: int
    linear: Floats
    start: Floats
    velocity: Floats
    decoy: Floats | None


class Director:
    """`longest_side` is the model's setting."""

    def __init__(self, corpus: Corpus, recipe: HtVisRecipe, longest_side: int) -> None:
        self._corpus, self._recipe, self._longest_side = corpus, recipe, longest_side
        objects = [item for example in corpus.examples for item in example.objects]
        self.top_down = recipe.view == "top-down" or (recipe.view == "auto" and _lie_every_way(objects))
        self._rarity = {label: count**-0.5 for label, count in Counter(i.label for i in objects).items()}
        self._examples = [example for example in corpus.examples if example.objects or example.complete]
        wide, high = (MULTIPLE * -(-round(longest_side * share) // MULTIPLE) for share in (1, 9 / 16))
        self.size: Size = (recipe.crop, recipe.crop) if recipe.crop else (high, wide)

    def film(self, random: Random, frames: int) -> list[Shot]:
        """Consecutive frames of one clip."""
        recipe, first = self._recipe, self._examples[random.integers(len(self._examples))]
        backdrop = not first.complete and random.random() < 0.5
        zoom = self._fit(first) * spread(random, recipe.zoom)
        matrix = self._distortion(random, first, zoom) if backdrop else self._aim(random, first, zoom)
        copies = self._copies(random, first, matrix, zoom, backdrop)
        light, sun = Light.draw(random, recipe.light, recipe.hue), self._sun(random, first, zoom)
        middle, unrest = (
            np.array(self.size[::-1]) / 2,
            random.random() * (recipe.zoom > 1 or len(first.reel) == 1),
        )
        sway = (
            turning(unrest * random.normal(0, 2), spread(random, 1.06) ** unrest),
            unrest * random.normal(0, 10, 2),
        )
        stride = int(random.choice([-1, 1]) * random.integers(1, _FARTHEST_FRAME + 1)) if recipe.crop else 1
        shots = []
        for time in range(frames):
            example = (
                first
                if backdrop
                else first.reel[np.clip(first.place + time * stride, 0, len(first.reel) - 1)]
            )
            view, actors = self._stage(example, matrix, backdrop, first, copies, time)
            pixels = cast_shadows(view.pixels, view.slots > 0, *sun) if sun else view.pixels
            shots.append(Shot(Sheet(light.on(pixels, random), view.slots), actors, example, matrix, backdrop))
            matrix = around(middle, *sway, matrix)
        return shots

    def _fit(self, example: Example) -> float:
        if not self._recipe.crop:
            return float(min(np.divide(self.size, example.size)))
        return min(self._longest_side / max(example.size), 1) if self._longest_side else 1

    def _pose(self, random: Random, zoom: float) -> Floats:
        if not self.top_down:
            return turning(self._recipe.tilt * random.triangular(-1, 0, 1), zoom, random.random() < 0.5)
        # Right angles keep the labelled boxes exact.
        degrees = 90 * int(random.integers(4)) if random.random() < 0.4 else random.uniform(0, 360)
        return turning(degrees, zoom, random.random() < 0.5) @ np.diag(
            [spread(random, 1.2), spread(random, 1.2)]
        )

    def _pick(self, random: Random, example: Example) -> int:
        """The place of an object. Rare classes get more than their share."""
        weights = np.array([self._rarity[item.label] for item in example.objects])
        return int(random.choice(len(weights), p=weights / weights.sum()))

    def _aim(self, random: Random, example: Example, zoom: float) -> Matrix:
        extent, whole = np.array(self.size[::-1]), frame_box(example.size)
        if not self._recipe.crop:
            return placing(self._pose(random, zoom), centres(whole), extent / 2)
        if example.objects and (not example.complete or random.random() < _ON_OBJECTS):
            source = centres(np.array(example.objects[self._pick(random, example)].box))
        else:
            region = np.array(example.complete[random.integers(len(example.complete))])
            source = random.uniform(region[:2], region[2:])
        pose = self._pose(random, zoom)
        middle = source + np.linalg.solve(pose, extent * random.uniform(-0.35, 0.35, 2))
        # A crop that is mostly padding teaches little.
        margin = np.minimum(0.4 * extent / zoom, whole[2:] / 2)
        return placing(pose, middle.clip(margin, whole[2:] - margin), extent / 2)

    def _distortion(self, random: Random, example: Example, zoom: float) -> Matrix:
        """A view that shrinks the example's objects to specks, or draws them out into streaks."""
        size = float(np.sqrt(box_area([item.box for item in example.objects]).max()))
        speck, streak = min(5 / size, zoom / 4), max(1.5 * max(self.size) / size, 6 * zoom)
        factors = [(speck, speck), (streak, zoom), (streak, streak)][random.choice(3, p=(0.4, 0.4, 0.2))]
        linear = turning(random.uniform(0, 360)) @ np.diag(factors) @ turning(random.uniform(0, 360))
        return placing(linear, random.uniform(0, example.size[::-1]), np.array(self.size[::-1]) / 2)

    def _copies(
        self, random: Random, example: Example, matrix: Matrix, zoom: float, backdrop: bool
    ) -> list[_Copy]:
        taken = [] if backdrop else list(_reaches(example, matrix))
        copies = []
        for _ in range(random.poisson(1.4 * self._recipe.copies) + 2 * backdrop if example.objects else 0):
            place = self._pick(random, example)
            item, linear = example.objects[place], self._pose(random, zoom * spread(random, 1.3))
            start = random.uniform(0, self.size[::-1])
            box = moved_box(item, placing(linear, centres(np.array(item.box)), start))
            # Without decoys, the edge of a pasted shape would be enough to find it by.
            offset = sides(np.array(item.box)) * random.choice([-1, 1], 2) * random.uniform(1.2, 4, 2)
            ground = np.add(item.box, np.tile(offset, 2))
            boxes = [other.box for other in example.objects]
            bare = example.knows(ground.reshape(2, 2)).all() and not shared_area(boxes, ground).any()
            decoy = offset if bare and random.random() < 0.35 else None
            if not taken or shared_area(np.array(taken), box).max() < 0.25 * box_area(box):
                velocity = random.normal(0, 0.3 * np.sqrt(box_area(box)), 2)
                copies.append(_Copy(place + 1, linear, start, velocity, decoy))
                taken.append(box)
        return copies

    def _sun(self, random: Random, example: Example, zoom: float) -> tuple[float, float, float] | None:
        if not (self.top_down and example.objects and random.random() < 0.35 * self._recipe.light):
            return None
        size = zoom * np.median(np.sqrt(box_area([item.box for item in example.objects])))
        return random.uniform(0, 360), min(size * random.uniform(0.05, 0.45), 40), random.uniform(0.3, 0.7)

    def _stage(
        self, example: Example, matrix: Matrix, backdrop: bool, first: Example, copies: list[_Copy], time: int
    ) -> tuple[Sheet, list[Actor]]:
        view = shoot(self._corpus.sheet(example), matrix, self.size, mirrored_border=backdrop)
        near = np.flatnonzero(shared_area(_reaches(example, matrix), frame_box(self.size)) * (not backdrop))
        cast = [(int(at) + 1, example.objects[at].id, example.objects[at], matrix) for at in near]
        if backdrop:
            view.slots[:] = 0
        for number, copy in enumerate(copies, 1):
            item, slot = first.objects[copy.slot - 1], len(example.objects) + number
            course = placing(copy.linear, centres(np.array(item.box)), copy.start + time * copy.velocity)
            as_slot, offset = (slot, (0, 0)) if copy.decoy is None else (0, copy.decoy)
            paste(view, self._corpus.sheet(first), copy.slot, item.box, course, as_slot, offset)
            cast += [(slot, -number, item, course)] if as_slot else []
        areas, actors = np.bincount(view.slots.ravel(), minlength=len(example.objects) + len(copies) + 1), []
        for slot, identity, item, course in cast:
            box = common(moved_box(item, course), frame_box(self.size))
            expected = (item.mask.area if item.mask else 0) * abs(np.linalg.det(course[:, :2]))
            if box_area(box) > 0:
                actors.append(Actor(slot, identity, item.label, box, areas[slot] >= _VISIBLE * expected))
        return view, actors


def moved_box(item: Instance, matrix: Matrix) -> Floats:
    """The box that the object would have been given in the moved picture: as loose as its labelled one.

    The box of the turned box would be far too large, so the mask says how the object's extent changes.
    """
    hull, box, linear = _hull(item), np.array(item.box), matrix[:, :2]
    tight, turned = (np.concatenate([each.min(0), each.max(0)]) for each in (hull, move_points(matrix, hull)))
    slack = (linear**2 @ (sides(box) - sides(tight))) / np.linalg.norm(linear, axis=1)
    return box_at(centres(turned) + linear @ (centres(box) - centres(tight)), sides(turned) + slack)


@lru_cache(2**16)
def _hull(item: Instance) -> Floats:
    assert item.mask is not None
    middles = cv2.convexHull(cv2.findNonZero(item.mask.crop().view(np.uint8))).reshape(-1, 1, 2)
    return (middles + np.array([(0, 0), (1, 0), (0, 1), (1, 1)])).reshape(-1, 2) + np.array(
        item.mask.box[:2], float
    )


def _reaches(example: Example, matrix: Matrix) -> NDArray[np.float64]:
    """For each object, a box that holds it in the view."""
    boxes = np.reshape([item.box for item in example.objects], (-1, 4))
    return box_at(move_points(matrix, centres(boxes)), sides(boxes) @ np.abs(matrix[:, :2]).T)


def _lie_every_way(objects: list[Instance]) -> bool:
    """Seen from the side, the objects of a class are nearly all tall or nearly all wide."""
    [(commonest, _)] = Counter(item.label for item in objects).most_common(1)
    shapes = np.log(np.divide(*sides(np.array([item.box for item in objects if item.label == commonest])).T))
    return bool(min((shapes > 0.4).mean(), (shapes < -0.4).mean()) > 0.08)
