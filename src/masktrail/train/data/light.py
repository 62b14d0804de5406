"""Other light, weather and cameras than those that the pictures were taken with."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.train.data.canvas import Random, spread, turning

_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])


@dataclass(frozen=True, eq=False)
class Light:
    """One draw, which serves every frame of a clip."""

    colours: NDArray[np.float64]
    tones: NDArray[np.uint8]
    shade: NDArray[np.float32] | None
    depth: float
    blur: float
    """A standard deviation in pixels. Below 0 the picture is sharpened."""
    noise: int
    quality: int | None

    @classmethod
    def draw(cls, random: Random, strength: float, hue: float = 20) -> Self:
        """`strength` is 0 for no change and 1 for a harsh one. `hue` is the most degrees colours turn."""

        def happens(chance: float) -> bool:
            return random.random() < chance * strength

        chroma = np.eye(3)
        chroma[1:, 1:] = turning(
            strength * hue * random.triangular(-1, 0, 1), spread(random, 2.5) ** strength
        )
        cast = np.diag([spread(random, 1.15) ** strength for _ in range(3)])
        gamma, contrast, gain = (spread(random, most) ** strength for most in (1.8, 1.9, 1.5))
        tones = gain * (0.45 + contrast * (np.linspace(0, 1, 256) ** gamma - 0.45))
        return cls(
            cast @ np.linalg.inv(_YIQ) @ chroma @ _YIQ,
            np.rint(255 * tones.clip(0, 1)).astype(np.uint8),
            random.standard_normal((5, 5), np.float32) if happens(0.3) else None,
            random.uniform(0.4, 0.75),
            random.uniform(-1.5, 1.5) if happens(0.6) else 0,
            int(random.integers(2, 14)) if happens(0.35) else 0,
            int(random.integers(30, 90)) if happens(0.3) else None,
        )

    def on(self, pixels: NDArray[np.uint8], random: Random) -> NDArray[np.uint8]:
        """The picture in this light."""
        if self.shade is not None:
            field = cv2.resize(self.shade, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
            pixels = darkened(pixels, (20 * (field - 0.3)).clip(0, 1), self.depth)
        pixels = cv2.LUT(cv2.transform(pixels, self.colours), self.tones)
        if abs(self.blur) > 0.3:
            soft = cv2.GaussianBlur(pixels, (0, 0), abs(self.blur))
            pixels = soft if self.blur > 0 else cv2.addWeighted(pixels, 2, soft, -1, 0)
        if self.noise:
            grain = random.integers(0, 2 * self.noise + 1, pixels.shape, np.uint8)
            pixels = cv2.addWeighted(pixels, 1, grain, 1, -self.noise)
        if self.quality:
            pixels = cv2.imdecode(
                cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, self.quality))[1], 1
            )
        return pixels


def darkened(pixels: NDArray[np.uint8], cover: NDArray[np.float32], depth: float) -> NDArray[np.uint8]:
    """With `depth` of the light left where `cover` is 1."""
    return cv2.blendLinear(cv2.convertScaleAbs(pixels, alpha=depth), pixels, cover, 1 - cover)


def cast_shadows(
    pixels: NDArray[np.uint8], objects: NDArray[np.bool_], degrees: float, length: float, depth: float
) -> NDArray[np.uint8]:
    """The shadows that a low sun would throw beside the `objects` of a top-down view."""
    reach = math.ceil(length)
    ray = np.zeros((2 * reach + 1, 2 * reach + 1), np.uint8)
    cv2.line(ray, (reach, reach), np.rint(reach + turning(degrees, length)[:, 0]).astype(int).tolist(), 1)
    shadow = cv2.dilate(objects.view(np.uint8), ray) > objects
    return darkened(pixels, cv2.GaussianBlur(shadow.astype(np.float32), (3, 3), 0.8), depth)
