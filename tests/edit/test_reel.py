import cv2
import numpy as np
import pytest
from follow import balls
from hypothesis import given, settings
from hypothesis import strategies as st

from masktrail.core import MasktrailError, Picture
from masktrail.edit import previews, reel
from masktrail.video import open_video, write_video

LENGTH = 100


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Its keyframes are 0 and 60."""
    path = tmp_path_factory.mktemp("reel") / "balls.mp4"
    write_video(path, (Picture(i, i / 10, balls.draw({1: (10 + 3 * i, 90)})[0]) for i in range(LENGTH)))
    return open_video(path)


@pytest.fixture(scope="module")
def pixels(video):
    return [picture.pixels for picture in video.pictures()]


@settings(max_examples=15)
@given(st.lists(st.sampled_from([1, 1, -1, -1, 10, -10, 47]), max_size=12))
def test_any_walk_meets_the_very_frames(video, pixels, moves):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reel, "_KEPT_BYTES", 6 * pixels[0].nbytes)
        shown = reel.Reel(video)
        for index in (np.cumsum([0, *moves]) % LENGTH).tolist():
            assert np.array_equal(shown.picture(index).pixels, pixels[index])
        assert len(shown._kept) <= 6


@pytest.mark.parametrize("index", [-1, LENGTH])
def test_a_frame_outside_the_video_is_refused(video, index):
    with pytest.raises(MasktrailError, match="no frame"):
        reel.Reel(video).glance(index)


def test_a_preview_shows_its_own_frame(video, pixels, monkeypatch):
    monkeypatch.setattr(previews, "_QUICK_PIXELS", 20 * balls.SIZE[0] * balls.SIZE[1])
    shown = reel.Reel(video)
    assert shown.glance(95, nearby=True).index == 60
    assert list(shown.previews.making()) == list(range(LENGTH))
    for index in 29, 30, 59, 99:
        small = shown.glance(index, nearby=True)
        assert (small.size, small.time) == ((90, 160), pytest.approx(index / 10))
        assert np.argmin([cv2.norm(small.pixels, previews.halved(whole)) for whole in pixels]) == index
    assert shown.glance(65).size == balls.SIZE
