"""The ground and the ladybirds of the drawn clip."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

_SAND, _EARTH, _MOSS = np.array([[214, 192, 150], [176, 146, 106], [112, 138, 66]], np.float32)
_STONES = np.array([[196, 190, 178], [160, 154, 146], [222, 212, 192], [168, 140, 112], [128, 124, 120]])
_LEAVES = np.array([[92, 140, 52], [124, 160, 58], [70, 118, 56], [170, 166, 70]])
_SHELL, _BLACK, _CREAM = (226, 44, 24), (26, 22, 24), (240, 232, 214)
# A ladybird is drawn on a square of this side, heading right, and then shrunk.
_SIDE = 256
_SPOTS = ((-54, 20, 9), (-24, 40, 10), (-16, 16, 11), (14, 34, 9))
# Where each leg leaves the body, and its angle from straight ahead.
_LEGS = ((34, 0.9), (4, 1.6), (-26, 2.2))


def draw_ground(random: np.random.Generator, height: int, width: int) -> NDArray[np.uint8]:
    """RGB sand with moss, pebbles and fallen leaves, lit from the top left."""
    unit = min(height, width)

    def noise(grain: float) -> NDArray[np.float32]:
        cells = random.standard_normal(
            [max(2, round(side / max(grain * unit, 1))) for side in (height, width)]
        )
        return cv2.resize(cells.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)[..., None]

    ground = _SAND + (_EARTH - _SAND) * np.clip(0.4 + 0.25 * noise(0.2) + 0.12 * noise(0.04), 0, 1)
    moss = np.clip(0.7 * noise(0.25) + 0.25 * noise(0.04) + 0.2 * noise(0.008) - 0.3, 0, 0.85)
    ground += (_MOSS - ground) * moss
    ground *= 1 + 0.035 * noise(0.003) + 0.02 * noise(0.01)
    for _ in range(420):
        radius = unit * min(0.004 + random.exponential(0.004), 0.03)
        _scatter(random, ground, radius, random.choice(_STONES), is_leaf=False)
    for _ in range(22):
        _scatter(random, ground, unit * random.uniform(0.04, 0.075), random.choice(_LEAVES), is_leaf=True)
    return ground.clip(0, 255).astype(np.uint8)


def draw_ladybird(look: int, stride: float, side: int) -> NDArray[np.uint8]:
    """Premultiplied RGBA (side, side, 4). `look` nudges the spots, and `stride`, -1 to 1, swings the legs."""
    random = np.random.default_rng(look)
    sprite = np.zeros((_SIDE, _SIDE, 4), np.uint8)

    def oval(x: float, y: float, along: int, across: int, rgb: tuple[int, int, int]) -> None:
        centre = round(_SIDE / 2 + x), round(_SIDE / 2 + y)
        cv2.ellipse(sprite, centre, (along, across), 0, 0, 360, (*rgb, 255), -1, cv2.LINE_AA)

    def line(points: list[tuple[float, float]], thickness: int) -> None:
        corners = (np.array(points) + _SIDE / 2).round().astype(np.int32)
        cv2.polylines(sprite, [corners], False, (*_BLACK, 255), thickness, cv2.LINE_AA)

    for flank in (-1, 1):
        for place, (x, angle) in enumerate(_LEGS):
            angle += 0.25 * stride * flank * (-1) ** place
            knee = x + 36 * math.cos(angle), flank * (38 + 36 * math.sin(angle))
            foot = knee[0] + 14 * math.cos(angle + 0.7), knee[1] + flank * 14 * math.sin(angle + 0.7)
            line([(x, flank * 38), knee, foot], 6)
        line([(80, flank * 8), (96, flank * 16), (102, flank * (26 + 3 * stride))], 4)
    oval(72, 0, 17, 22, _BLACK)
    oval(48, 0, 26, 41, _BLACK)
    for flank in (-1, 1):
        oval(58, flank * 23, 8, 9, _CREAM)
        oval(80, flank * 9, 4, 4, _CREAM)
    oval(-14, 0, 68, 60, _SHELL)
    line([(-80, 0), (52, 0)], 2)
    oval(38, 0, 12, 11, _BLACK)
    for x, y, radius in _SPOTS:
        nudge_x, nudge_y = random.uniform(-2.5, 2.5, 2)
        for flank in (-1, 1):
            oval(x + nudge_x, flank * (y + nudge_y), radius, radius, _BLACK)
    return cv2.resize(_domed(sprite), (side, side), interpolation=cv2.INTER_AREA)


def _domed(sprite: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Darken the shell towards its rim and give it a gleam."""
    y, x = _grid(_SIDE // 2)
    rim = ((x + 14) / 68) ** 2 + (y / 60) ** 2
    shade = np.where(rim < 1.05, 1 - 0.45 * rim**2, 1)[..., None]
    gleam = 0.6 * np.exp(-(((x - 2) / 24) ** 2) - ((y + 24) / 9) ** 2)[..., None]
    sprite[..., :3] = sprite[..., :3] * shade * (1 - gleam) + sprite[..., 3:] * gleam
    return sprite


def _scatter(
    random: np.random.Generator, ground: NDArray[np.float32], radius: float, rgb: NDArray, is_leaf: bool
) -> None:
    """Lay a pebble or a leaf, with its shadow, at a random place."""
    reach = math.ceil(1.4 * radius) + 2
    if 2 * reach >= min(ground.shape[:2]):
        return
    top, left = (random.integers(side - 2 * reach) for side in ground.shape[:2])
    patch = ground[top : top + 2 * reach, left : left + 2 * reach]
    y, x = (offsets / radius for offsets in _grid(reach))
    angle, slimness = random.uniform(0, 2 * math.pi), random.uniform(1.1, 1.5)
    along, across = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    if is_leaf:
        across = np.abs(across + 0.12 * along**2)
        outside = along**2 + 1.9 * slimness * across
        veins = np.exp(-((across / 0.02) ** 2)) + 0.5 * np.cos(14 * (along - across)) ** 16
        light = 0.95 + 0.22 * veins - 0.14 * (x + y) - 0.12 * outside
    else:
        outside = along**2 + (slimness * across) ** 2
        light = 1.08 - 0.22 * (x + y) - 0.2 * outside
    cover = np.clip((1 - outside) * radius / 2.5 + 0.5, 0, 1)
    drop = max(1, round(radius * (0.06 if is_leaf else 0.25)))
    patch *= 1 - 0.4 * cv2.GaussianBlur(np.roll(cover, (drop, drop), (0, 1)), (0, 0), 0.7 * drop)[..., None]
    patch += (rgb * light[..., None] - patch) * cover[..., None]


def _grid(reach: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Rows and columns of a square, counted from its middle."""
    offsets = np.arange(-reach, reach, dtype=np.float32)
    return offsets[:, None], offsets[None]
