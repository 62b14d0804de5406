import cv2
import numpy as np
import pytest
from formats.labelled import RING, SIZE, block
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw
from pycocotools import mask as coco

from masktrail.core import Mask
from masktrail.formats.polygons import filled, joined, outlines

speckles = arrays(bool, st.tuples(st.integers(1, 14), st.integers(1, 14)), fill=st.nothing()).filter(np.any)


@settings(max_examples=300)
@given(speckles)
def test_any_mask_survives_as_one_polygon(pixels):
    mask = Mask.from_array(pixels)
    assert filled(joined(outlines(mask)[0]), mask.size) == (mask.box, mask)


@given(speckles)
def test_opencv_covers_every_pixel_whether_it_rounds_or_truncates(pixels):
    for whole in np.round, np.trunc:
        canvas = np.zeros(pixels.shape, np.uint8)
        for part in outlines(Mask.from_array(pixels))[0]:
            cv2.fillPoly(canvas, [whole(part).astype(np.int32)], 1)
        assert canvas[pixels].all()


def test_other_tools_see_a_hole():
    [ring], holes = outlines(RING)
    image = Image.new("1", SIZE[::-1])
    ImageDraw.Draw(image).polygon(ring.ravel().tolist(), fill=1, outline=1)
    assert holes
    assert Mask.from_array(np.asarray(image)) == RING
    assert Mask.from_array(cv2.fillPoly(np.zeros(SIZE, np.uint8), [ring.astype(np.int32)], 1)) == RING


def test_a_drawn_polygon_covers_the_pixels_inside_it():
    assert filled([[10, 10], [30, 10], [30, 20], [10, 20]], SIZE)[1] == block(10, 10, 30, 20)
    assert filled([[-9, -9], [99, -9], [99, 20], [-9, 20]], SIZE)[1] == block(0, 0, 60, 20)
    points = [[3.2, 4.7], [55.1, 9.9], [30.3, 18.2], [41.6, 38.4]]
    [theirs] = coco.frPyObjects([np.ravel(points).tolist()], *SIZE)
    assert filled(points, SIZE)[1].iou(Mask.from_rle(SIZE, theirs["counts"].decode())) > 0.96


@pytest.mark.parametrize(
    "points", [[], [[1, 2], [3, 4]], [[1, 2], [3, 4], [np.nan, 1]], [[0, 0], [0, 1], [1e9, 1]]]
)
def test_malformed_points_are_refused(points):
    with pytest.raises(ValueError, match="three or more"):
        filled(points, SIZE)
