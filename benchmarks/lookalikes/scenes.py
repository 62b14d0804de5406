"""Seeded clips of identical objects, with exact masks. The seed picks their kind, size, paths and depth."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from masktrail.core import Frame, Instance, Mask, Picture
from masktrail.video.artwork import draw_ground, draw_ladybird
from masktrail.video.scene import FPS, lay_on, placement

SIZE = 360, 640
LENGTH = 28
_EXPOSURES = 7

Walk = Callable[[float], complex]
"""From the share of the clip that has passed to a place on the ground, in pixels from its middle."""


@dataclass
class Story:
    """The first `followed` of the `walks` are to be followed. Objects are numbered from 1."""

    walks: list[Walk]
    followed: int = 1
    canopy: tuple[complex, float] | None = None
    """The middle and radius of a bush that hides what is under it."""
    camera: Callable[[float], tuple[complex, float]] = lambda t: (25 * math.sin(3 * t) + 12j * t, 0.05 * t)
    """Where the camera points, and its turn."""
    shutter: float = 0
    """The share of a frame's time over which it is exposed."""
    dusk: float = math.inf
    """When the light drops and turns blue."""
    painted: set[int] = field(default_factory=set)
    """Objects of another colour than the rest."""


def _heading(random, around=0.0, spread=0.35) -> complex:
    return np.exp(1j * (around + random.uniform(-spread, spread)))


def _through(place: complex, when: float, velocity: complex, bend: float = 0) -> Walk:
    return lambda t: place + velocity * (t - when) * (1 + 1j * bend * (t - when))


def crossing(random, side, followed=1) -> Story:
    """Two twins cross the object's path in turn, one head on or nearly, and one at a slant."""
    walks = [_through(0, 0.5, 5.5 * side * _heading(random), random.uniform(-0.4, 0.4))]
    for when, around in (0.35, math.pi), (0.68, random.choice([-0.85, 0.85])):
        miss = side * random.uniform(-0.2, 0.2) * 1j
        walks.append(
            _through(walks[0](when) + miss, when, side * random.uniform(4, 5) * _heading(random, around, 0.3))
        )
    return Story(walks, followed)


def pair(random, side) -> Story:
    """The same, with the first twin followed too."""
    return crossing(random, side, followed=2)


def occlusion(random, side) -> Story:
    """The object passes under a bush, while a twin walks along its edge and another comes the other way."""
    ahead, radius = _heading(random), side * random.uniform(0.95, 1.25)
    beside = 1j * ahead * (radius + 0.35 * side) * random.choice([-1, 1])
    walks = [
        _through(0, 0.47, 6 * side * ahead, random.uniform(-0.3, 0.3)),
        _through(beside, random.uniform(0.4, 0.6), 5 * side * ahead),
        _through(-0.8 * beside, random.uniform(0.4, 0.6), -5 * side * ahead),
    ]
    return Story(walks, canopy=(0, radius))


def comeback(random, side) -> Story:
    """The object leaves on the right and comes back on the left. Its twin never leaves."""
    row, edge = random.uniform(-100, 100), SIZE[1] / 2 + 25
    leaving = _through(edge + 1j * row, 0.25, 9 * side * _heading(random, 0, 0.2))
    back = _through(-edge + 1j * random.uniform(-100, 100), 0.58, 9 * side * _heading(random, 0, 0.2))
    twin = _through(
        random.uniform(60, 200) - 1j * math.copysign(70, row), 0.3, 2 * side * _heading(random, 3)
    )
    return Story([lambda t: leaving(t) if t < 0.45 else back(t), twin])


def blur(random, side) -> Story:
    """The object and a twin race round in opposite senses, at over half their length a frame."""
    radius, start = 115, random.uniform(0, 2 * math.pi)
    turns = random.uniform(0.45, 0.6) * side * LENGTH / radius

    def lap(sense, width, phase):
        return lambda t: complex(*np.multiply((1.5 * width, width), _unit(phase + sense * turns * t)))

    return Story([lap(1, radius, start), lap(-1, radius - 0.5 * side, start + math.pi)], shutter=0.8)


def light(random, side) -> Story:
    """The light changes at once while the object is under the bush."""
    story = occlusion(random, side)
    story.dusk = random.uniform(0.4, 0.5)
    return story


def turning(random, side) -> Story:
    """The camera spins and lurches over four twins that keep close together."""
    middle, spin = 110 * _heading(random, 0, math.pi), random.choice([-1, 1]) * random.uniform(3.5, 5)
    walks = [
        _through(middle + 1.05 * side * offset, 0, side * _heading(random, np.angle(-middle), 0.2))
        for offset in (0, *(_heading(random, around) for around in (0, 2.1, 4.2)))
    ]
    return Story(walks, camera=lambda t: (30 * math.sin(14 * t), spin * t + 0.25 * math.sin(12 * t)))


def cut(random, side) -> Story:
    """The film cuts to a view from another side. The look-alike differs in colour, and in nothing else."""
    walks = [
        _through(sense * 130 * _heading(random), 0.5, 2.5 * side * _heading(random, 1.5)) for sense in (1, -1)
    ]
    turn = math.pi + random.uniform(-0.5, 0.5)
    return Story(walks, camera=lambda t: (0, 0) if t < 0.45 else (60 + 20j, turn), painted={2})


STORIES = {tell.__name__: tell for tell in (crossing, pair, occlusion, comeback, blur, light, turning, cut)}


def film(name: str, seed: int) -> Iterator[tuple[Picture, Frame]]:
    """Each frame with the visible pixels of every object. A score is the share of an object that shows."""
    random = np.random.default_rng([seed, list(STORIES).index(name)])
    side = round(random.uniform(40, 72))
    story, sprite = STORIES[name](random, side), draw_sprite(random, side)
    ground, depths = draw_ground(random, 900, 900), random.permutation(len(story.walks))
    bush = _draw_bush(random, story.canopy[1]) if story.canopy else None
    whole = np.count_nonzero(sprite[..., 3] >= 128)

    def expose(t):
        aim, turn = story.camera(t)
        camera = placement(SIZE[1] / 2, SIZE[0] / 2, turn, 1) @ placement(-aim.real, -aim.imag, 0, 1)
        pixels = cv2.warpAffine(ground, (camera @ placement(0, 0, 0, 1, ground.shape[:2]))[:2], SIZE[::-1])
        owners = np.zeros(SIZE, np.uint8)
        for row in depths:
            walk, look = story.walks[row], sprite[..., [1, 2, 0, 3]] if row + 1 in story.painted else sprite
            pose = placement(
                walk(t).real, walk(t).imag, np.angle(walk(t + 1e-4) - walk(t)), 1, look.shape[:2]
            )
            owners[lay_on(pixels, np.ascontiguousarray(look), camera @ pose, 0.04 * side)] = row + 1
        if story.canopy:
            pose = placement(story.canopy[0].real, story.canopy[0].imag, 0, 1, bush.shape[:2])
            owners[lay_on(pixels, bush, camera @ pose, 0.06 * side)] = 0
        return pixels * (np.float32([0.4, 0.5, 0.7]) if t > story.dusk else 1), owners

    for index in range(LENGTH):
        moments = np.linspace(-0.5, 0.5, _EXPOSURES) * story.shutter if story.shutter else [0]
        pixels, owners = zip(*(expose((index + moment) / (LENGTH - 1)) for moment in moments), strict=True)
        masks = [Mask.from_array(owners[len(owners) // 2] == row + 1) for row in range(len(story.walks))]
        instances = tuple(
            Instance(id_, mask.box, mask, "followed" if id_ <= story.followed else "twin", mask.area / whole)
            for id_, mask in enumerate(masks, 1)
            if mask.area
        )
        yield Picture(index, index / FPS, np.mean(pixels, 0).astype(np.uint8)), Frame(index, instances, SIZE)


def swarm(length: int, count: int = 16, size=(1080, 1920)) -> Iterator[tuple[Picture, Frame]]:
    """Small objects, 24 to 48 pixels long, that wander over the whole of a large frame."""
    random = np.random.default_rng(0)
    ground = draw_ground(random, *size)
    sprites = [draw_sprite(random, round(random.uniform(24, 48))) for _ in range(count)]
    starts = random.uniform(0.1, 0.9, (count, 2)) * size[::-1]
    headings = random.uniform(0, 2 * math.pi, count)
    for index in range(length):
        pixels, owners = ground.copy(), np.zeros(size, np.uint8)
        for id_, (sprite, start, heading) in enumerate(zip(sprites, starts, headings, strict=True), 1):
            pose = placement(*(start + 3 * index * _unit(heading)), heading, 1, sprite.shape[:2])
            owners[lay_on(pixels, sprite, pose, 1.5)] = id_
        masks = {id_: Mask.from_array(owners == id_) for id_ in range(1, count + 1)}
        instances = tuple(
            Instance(id_, mask.box, mask, "followed") for id_, mask in masks.items() if mask.area
        )
        yield Picture(index, index / FPS, pixels), Frame(index, instances, size)


def draw_sprite(random, side: int):
    """Premultiplied RGBA, heading right: a ladybird, a car from above or a spotted fish."""
    kind = random.integers(3)
    if kind == 0:
        return draw_ladybird(random.integers(1 << 30), 0, side)
    sprite = np.zeros((256, 256, 4), np.uint8)
    paint = (
        *cv2.cvtColor(np.uint8([[[random.integers(180), 190, 210]]]), cv2.COLOR_HSV2RGB)[0, 0].tolist(),
        255,
    )
    dark = 30, 35, 45, 255
    if kind == 1:
        cv2.rectangle(sprite, (36, 96), (220, 160), paint, -1)
        cv2.rectangle(sprite, (36, 96), (220, 160), paint, 40)
        for corners in (
            [(150, 92), (182, 86), (182, 170), (150, 164)],
            [(78, 94), (56, 90), (56, 166), (78, 162)],
        ):
            cv2.fillPoly(sprite, [np.int32(corners)], dark)
    else:
        cv2.fillPoly(sprite, [np.int32([(80, 128), (10, 84), (26, 128), (10, 172)])], paint)
        cv2.ellipse(sprite, (150, 128), (96, 50), 0, 0, 360, paint, -1)
        for x, y in random.uniform((95, 104), (205, 152), (7, 2)):
            cv2.circle(sprite, (round(x), round(y)), 8, dark, -1)
    sprite[..., :3] = sprite[..., :3] * (1 - ((np.arange(256) - 118) / 110) ** 2).clip(0.5)[:, None, None]
    return cv2.resize(sprite, (side, side), interpolation=cv2.INTER_AREA)


def _draw_bush(random, radius: float):
    reach = round(1.25 * radius)
    bush = np.zeros((2 * reach, 2 * reach, 4), np.uint8)
    cv2.circle(bush, (reach, reach), round(0.95 * radius), (30, 60, 28, 255), -1)
    for _ in range(260):
        middle = reach + 0.92 * radius * math.sqrt(random.random()) * _unit(random.uniform(0, 7))
        green = (*(random.uniform(0.6, 1.3) * np.array([58, 110, 46])).tolist(), 255)
        cv2.ellipse(bush, (middle.tolist(), (0.3 * radius, 0.14 * radius), random.uniform(0, 180)), green, -1)
    return bush


def _unit(angle: float):
    return np.array([math.cos(angle), math.sin(angle)])
