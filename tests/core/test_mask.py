import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco

from masktrail.core import Mask, MasktrailError, Span, rle

shapes = array_shapes(min_dims=2, max_dims=2, max_side=12)


@given(arrays(bool, shapes))
def test_mask_agrees_with_pycocotools(pixels):
    mask, expected = Mask.from_array(pixels), coco.encode(np.asfortranarray(pixels, np.uint8))
    x0, y0, x1, y1 = mask.box
    assert mask.to_rle()["counts"] == expected["counts"].decode()
    assert [x0, y0, x1 - x0, y1 - y0] == coco.toBbox(expected).tolist()
    assert mask.area == pixels.sum()
    assert np.array_equal(mask.to_array(), pixels)
    assert Mask.from_rle(**mask.to_rle()) == mask == Mask.from_rle(pixels.shape, mask.run_lengths().tolist())


@given(shapes.flatmap(lambda shape: arrays(bool, (2, *shape))))
def test_set_operations(pair):
    a, b = map(Mask.from_array, pair)
    assert a & b == Mask.from_array(pair[0] & pair[1])
    assert a | b == Mask.from_array(pair[0] | pair[1])
    assert a - b == Mask.from_array(pair[0] & ~pair[1])


@given(arrays(bool, (9, 9)), st.lists(st.integers(0, 9), min_size=4, max_size=4))
def test_any_box_can_be_cropped_and_put_back(pixels, corners):
    (x0, x1), (y0, y1) = sorted(corners[:2]), sorted(corners[2:])
    crop = Mask.from_array(pixels).crop((x0, y0, x1, y1))
    expected = np.zeros_like(pixels)
    expected[y0:y1, x0:x1] = pixels[y0:y1, x0:x1]
    assert np.array_equal(Mask.from_crop(crop, x0, y0, (9, 9)).to_array(), expected)


@given(st.lists(st.integers(0, 2**28), min_size=1))
def test_long_runs_survive_compression(lengths):
    assert rle.decompress(rle.compress(np.array(lengths))).tolist() == lengths


@pytest.mark.parametrize("counts", ["", "é", "o", "12", [5], [5, -1], [[4]]])
def test_malformed_run_lengths_are_refused(counts):
    with pytest.raises(ValueError, match="run"):
        Mask.from_rle((2, 2), counts)


@pytest.mark.parametrize(("text", "frames"), [(":", [0, 1, 2, 3]), ("1:3", [1, 2]), ("1::2", [1, 3])])
def test_span(text, frames):
    span = Span.parse(text)
    assert list(span.indices(4)) == [index for index in range(4) if index in span] == frames


@pytest.mark.parametrize("text", ["5", "3:3", "-1:", "::0", "a:b"])
def test_bad_span(text):
    with pytest.raises(MasktrailError, match="frames"):
        Span.parse(text)
