"""High dynamic range (ITU-R BT.2100) brought down to an ordinary screen."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

_PQ, _HLG = 16, 18
TRANSFERS = (_PQ, _HLG)

_WHITE_NITS = 203  # BT.2408's level for a sheet of white paper.
_PEAK = 1000 / _WHITE_NITS
_KNEE = 0.5
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_ROOT_TO_GAMMA = (255 * np.linspace(0, 1, 256) ** (2 / 2.2)).round().astype(np.uint8)
_STRIP_PIXELS = 1 << 15


def tone_map(pixels: NDArray[np.uint8], transfer: int) -> None:
    """Turn BT.2020 RGB, coded with `transfer`, into BT.709 RGB in place.

    The curve is fixed, so an object keeps its look when the scene around it brightens.
    """
    # Strips stay in the processor's cache, and a square root and a table stand in for a power.
    rows = max(1, _STRIP_PIXELS // pixels.shape[1])
    for top in range(0, len(pixels), rows):
        strip = pixels[top : top + rows]
        light = cv2.transform(cv2.LUT(strip, _screen_light(transfer)), _BT2020_TO_BT709)
        cv2.threshold(light, 0, 0, cv2.THRESH_TOZERO, dst=light)
        cv2.LUT(cv2.convertScaleAbs(cv2.sqrt(light), alpha=255), _ROOT_TO_GAMMA, dst=strip)


@cache
def _screen_light(transfer: int) -> NDArray[np.float32]:
    """Linear light, 0 to 1, for each code: unchanged up to the knee, then bent to reach 1 at the peak."""
    signal = np.linspace(0, 1, 256)
    light = (_pq_nits(signal) if transfer == _PQ else _hlg_nits(signal)) / _WHITE_NITS
    over = np.maximum(light - _KNEE, 0)
    bend = 1 / (1 - _KNEE) - 1 / (_PEAK - _KNEE)
    return np.minimum(light - over + over / (1 + bend * over), 1).astype(np.float32)


def _pq_nits(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    power = signal ** (1 / 78.84375)
    return 10000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578)


def _hlg_nits(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """On a 1000-nit screen, with the system gamma applied to each channel so that one table does."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
