from fractions import Fraction

import av
import numpy as np
import pytest
from video.footage import encode

from masktrail.video import open_video

LOSSLESS = {"options": {"qp": "0"}}
CORNERS = np.repeat(np.repeat(np.uint8([[0, 80], [160, 240]]), 16, 0), 24, 1)[..., None].repeat(3, 2)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirroring(tmp_path, turns, mirrored):
    def prepare(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    video = open_video(encode(tmp_path / "a.mp4", [CORNERS] * 2, prepare=prepare, **LOSSLESS))
    expected = np.rot90(CORNERS, turns)[:, :: -1 if mirrored else 1]
    pixels = video.picture(1).pixels
    assert pixels.shape[:2] == video.size == expected.shape[:2]
    assert pixels.flags.c_contiguous
    assert np.abs(pixels.astype(int) - expected).max() <= 3


@pytest.mark.parametrize(("degrees", "size"), [(0, (32, 64)), (90, (64, 32))])
def test_wide_pixels_are_made_square_before_turning(tmp_path, degrees, size):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        stream.set_display_rotation(degrees)

    video = open_video(encode(tmp_path / "a.mp4", [CORNERS], prepare=prepare))
    assert video.size == video.picture(0).size == size


def shown(tmp_path, rgb, red_blue, *, size=(33, 47), depth=8, full=False, **tags):
    """What comes out for a flat `rgb` signal, 0 to 1, coded by hand with the luma weights `red_blue`."""
    (red, green, blue), (of_red, of_blue) = rgb, red_blue
    luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    chroma = np.array([(blue - luma) / (1 - of_blue), (red - luma) / (1 - of_red)]) / 2
    codes = [255 * luma, *(128 + 255 * chroma)] if full else [16 + 219 * luma, *(128 + 224 * chroma)]
    pix_fmt, dtype = ("yuv420p", np.uint8) if depth == 8 else ("yuv420p10le", np.uint16)
    frame = av.VideoFrame(size[1], size[0], pix_fmt)
    for plane, code in zip(frame.planes, codes, strict=True):
        np.frombuffer(plane, dtype)[:] = round(code * 2 ** (depth - 8))

    def prepare(stream):
        for name, value in {"color_range": 2 if full else 1, **tags}.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)

    path = encode(tmp_path / "a.mkv", [frame], codec="ffv1", pix_fmt=pix_fmt, prepare=prepare)
    pixels = open_video(path).picture(0).pixels
    assert (pixels.shape, pixels.dtype) == ((*size, 3), np.uint8)
    return pixels[-1, -1].tolist()


BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)


@pytest.mark.parametrize(
    ("weights", "settings"),
    [
        pytest.param(BT601, {"colorspace": 6}, id="601"),
        pytest.param(BT709, {"colorspace": 1}, id="709"),
        pytest.param(BT709, {"colorspace": 1, "full": True}, id="full range"),
        pytest.param(BT709, {"colorspace": 1, "full": True, "size": (32, 48)}, id="full range, even size"),
        pytest.param(BT709, {"colorspace": 1, "depth": 10}, id="10 bits"),
        pytest.param(BT2020, {"colorspace": 9, "depth": 10}, id="2020"),
        pytest.param(BT601, {}, id="untagged and small"),
        pytest.param(BT709, {"size": (16, 1280)}, id="untagged and large"),
        pytest.param(BT709, {"size": (16, 1280), "full": True}, id="untagged, large and full range"),
        pytest.param(BT601, {"size": (16, 1280), "colorspace": 6}, id="601 and large"),
    ],
)
def test_colour_matrix_and_range(tmp_path, weights, settings):
    rgb = np.array([30, 200, 90])
    assert shown(tmp_path, rgb / 255, weights, **settings) == pytest.approx(rgb, abs=3)


@pytest.mark.parametrize(
    ("transfer", "signal", "low", "high"),
    [
        pytest.param(16, 0, 0, 2, id="PQ black"),
        pytest.param(16, 0.38, 95, 108, id="PQ grey card"),
        pytest.param(16, 0.58, 215, 235, id="PQ paper"),
        pytest.param(16, 0.9, 253, 255, id="PQ glint"),
        pytest.param(18, 0.38, 95, 108, id="HLG grey card"),
        pytest.param(18, 0.75, 215, 235, id="HLG paper"),
        pytest.param(18, 1, 253, 255, id="HLG peak"),
    ],
)
def test_hdr_reference_levels_look_ordinary(tmp_path, transfer, signal, low, high):
    rgb = shown(tmp_path, [signal] * 3, BT2020, depth=10, colorspace=9, color_primaries=9, color_trc=transfer)
    assert low <= min(rgb) <= max(rgb) <= high


def test_hdr_red_is_not_washed_out(tmp_path):
    # BT.709's pure red at 100 nits, as BT.2020 and PQ code it.
    signal = [0.462, 0.270, 0.175]
    red, green, blue = shown(
        tmp_path, signal, BT2020, depth=10, colorspace=9, color_primaries=9, color_trc=16
    )
    assert red > 175
    assert max(green, blue) < 30
