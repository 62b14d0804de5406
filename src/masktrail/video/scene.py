"""A drawn clip with exact masks: ladybirds that cross each other's paths under a moving camera."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Frame, Instance, Mask, Picture, Size
from masktrail.video.artwork import draw_ground, draw_ladybird

FPS = 24.0
_LABEL = "ladybird"
# Lengths are in units of the frame's shorter side.
_SPRITE_SIDE = 0.24
# For each ladybird, the start, control point and end of its walk, as shares of the frame from its middle.
_PATHS = np.array(
    [
        [[-0.31, -0.17], [-0.02, -0.16], [0.33, 0.20]],
        [[0.30, -0.20], [0.02, 0.07], [-0.31, 0.16]],
        [[-0.22, 0.26], [-0.20, -0.14], [0.20, -0.24]],
    ]
)
_STRIDES_A_SECOND = 3.5
_SHADOW_OFFSET, _SHADOW_DEPTH = 0.012, 0.55


def draw_scene(seed: int = 0, length: int = 48, size: Size = (480, 854)) -> Iterator[tuple[Picture, Frame]]:
    """`length` frames at `FPS`, each with the visible pixels of every ladybird. In frame 0 all are whole."""
    random = np.random.default_rng(seed)
    unit = min(size)
    ground = draw_ground(random, round(1.3 * size[0] + 0.2 * size[1]), round(1.3 * size[1] + 0.2 * size[0]))
    paths = (_PATHS + random.uniform(-0.015, 0.015, _PATHS.shape)) * (size[1], size[0])
    looks = random.integers(1 << 30, size=len(paths))
    for index in range(length):
        progress, time = index / max(length - 1, 1), index / FPS
        camera = _camera(progress, size)
        ground_to_frame = camera @ placement(0, 0, 0, 1, ground.shape[:2])
        pixels = cv2.warpAffine(ground, ground_to_frame[:2], size[::-1], borderMode=cv2.BORDER_REFLECT)
        owners = np.zeros(size, np.uint8)
        for object_id, (path, look) in enumerate(zip(paths, looks, strict=True), 1):
            stride = math.sin(2 * math.pi * _STRIDES_A_SECOND * time + object_id)
            sprite = draw_ladybird(int(look), stride, max(8, round(_SPRITE_SIDE * unit)))
            place = placement(*_pose(path, progress), 1, sprite.shape[:2])
            owners[lay_on(pixels, sprite, camera @ place, _SHADOW_OFFSET * unit)] = object_id
        masks = {object_id: Mask.from_array(owners == object_id) for object_id in range(1, len(paths) + 1)}
        instances = tuple(Instance(key, mask.box, mask, _LABEL) for key, mask in masks.items() if mask.area)
        yield Picture(index, time, pixels), Frame(index, instances, size, time)


def placement(x: float, y: float, angle: float, scale: float, size: Size = (0, 0)) -> NDArray[np.float64]:
    """The 3x3 matrix that turns and scales an image of `size` about its middle, and puts that at (x, y)."""
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    centred = np.array([[1, 0, -size[1] / 2], [0, 1, -size[0] / 2], [0, 0, 1]])
    return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]]) @ centred


def _camera(progress: float, size: Size) -> NDArray[np.float64]:
    """From the ground to the frame: a sweep to the side and back, with a slow roll and zoom."""
    x = size[1] * (0.5 + 0.07 * math.sin(1.5 * math.pi * progress))
    y = size[0] * (0.5 + 0.04 * math.sin(2 * math.pi * progress))
    return placement(x, y, -0.14 * progress, 1 + 0.15 * math.sin(math.pi * progress))


def _pose(path: NDArray[np.float64], progress: float) -> tuple[float, float, float]:
    """Position and heading on a quadratic Bezier curve."""
    behind, ahead = path[:2] + progress * np.diff(path, axis=0)
    x, y = behind + progress * (ahead - behind)
    return x, y, math.atan2(ahead[1] - behind[1], ahead[0] - behind[0])


def lay_on(
    pixels: NDArray[np.uint8], sprite: NDArray[np.uint8], matrix: NDArray[np.float64], shadow_offset: float
) -> NDArray[np.bool_]:
    """Paint a premultiplied RGBA sprite and its shadow. Returns the pixels that it covers by half or more."""
    layer = cv2.warpAffine(sprite, matrix[:2], pixels.shape[1::-1])
    x, y, columns, rows = cv2.boundingRect(layer[..., 3])
    if columns:
        reach = math.ceil(4 * shadow_offset)
        near = np.s_[max(y - reach, 0) : y + rows + reach, max(x - reach, 0) : x + columns + reach]
        alpha = layer[near][..., 3] / np.float32(255)
        shift = np.array([[1, 0, shadow_offset], [0, 1, shadow_offset]])
        shadow = cv2.GaussianBlur(
            cv2.warpAffine(alpha, shift, alpha.shape[::-1]), (0, 0), shadow_offset * 0.7
        )
        behind = pixels[near] * ((1 - _SHADOW_DEPTH * shadow) * (1 - alpha))[..., None]
        pixels[near] = np.minimum(behind + layer[near][..., :3], 255)
    return layer[..., 3] >= 128
