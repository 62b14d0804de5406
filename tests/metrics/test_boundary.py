import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from masktrail.core import Mask
from masktrail.metrics.boundary import boundary_f


def whole_frame_f(truth, prediction):
    """The definition, on whole frames."""
    radius = math.ceil(0.008 * math.hypot(*truth.shape))
    disk = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius
    outlines = []
    for pixels in truth, prediction:
        padded = np.pad(pixels, ((0, 1), (0, 1)), "edge")
        outlines.append(
            (pixels != padded[:-1, 1:]) | (pixels != padded[1:, :-1]) | (pixels != padded[1:, 1:])
        )
    a, b = outlines
    if not (a.any() and b.any()):
        return float(a.any() == b.any())
    recall, precision = ndimage.binary_dilation(b, disk)[a].mean(), ndimage.binary_dilation(a, disk)[b].mean()
    return 2 * precision * recall / (precision + recall or 1)


@given(st.integers(0, 2**32), st.sampled_from([(1, 9), (9, 1), (7, 5), (90, 260), (640, 30)]))
def test_equals_dilation_of_whole_frames(seed, size):
    random = np.random.default_rng(seed)
    masks = np.zeros((2, *size), bool)
    for pixels in masks:
        for _ in range(random.integers(6)):
            (y0, y1), (x0, x1) = (np.sort(random.integers(-3, side + 4, 2)).clip(0) for side in size)
            pixels[y0:y1, x0:x1] ^= True
    assert boundary_f(*map(Mask.from_array, masks)) == pytest.approx(whole_frame_f(*masks), abs=1e-12)


@pytest.mark.parametrize(
    ("truth", "prediction", "expected"),
    [
        pytest.param([[0, 0]], [[0, 0]], 1, id="both empty"),
        pytest.param([[1, 0]], [[0, 0]], 0, id="one empty"),
        pytest.param([[1, 1]], [[0, 0]], 1, id="a full frame has no outline"),
    ],
)
def test_missing_outlines(truth, prediction, expected):
    assert boundary_f(Mask.from_array(truth), Mask.from_array(prediction)) == expected
