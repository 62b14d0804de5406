import numpy as np
from detect.blobs import BLUE, RED, Blobs, film, scene
from hypothesis import given, settings
from hypothesis import strategies as st

from masktrail.detect import DetectSession
from masktrail.detect.tiling import tiles_of

GROUND = np.full((300, 400, 3), 128, np.uint8)
WIDE = np.full((400, 1200, 3), 128, np.uint8)


@given(st.integers(1, 5000), st.integers(1, 5000), st.integers(128, 1500))
def test_tiles_cover_the_frame_and_overlap(height, width, side):
    tiles = np.array(tiles_of((height, width), side))
    for axis, length in enumerate((width, height)):
        spans = np.unique(tiles[:, axis::2], axis=0)
        assert (spans[0, 0], spans[-1, 1]) == (0, length)
        assert (spans[:-1, 1] - spans[1:, 0] >= side / 5 - 1).all()
        assert np.diff(spans).max() <= 1.15 * side


class TilesOnly(Blobs):
    def find(self, pixels):
        return super().find(GROUND if pixels.shape == GROUND.shape else pixels)


@settings(max_examples=30)
@given(st.integers(0, 150), st.integers(0, 100), st.integers(6, 240), st.integers(6, 190), st.booleans())
def test_an_object_across_seams_comes_out_once_and_whole(x, y, width, height, seen_whole):
    session = DetectSession(model=Blobs() if seen_whole else TilesOnly(), tile=160, stills=True)
    [item] = session.step(scene([(RED, x, y, width, height)], GROUND)).instances
    assert item.box == (x, y, x + width, y + height)
    assert item.mask.area == width * height


def test_neighbours_on_a_seam_stay_apart():
    blocks = [(RED, 100 + 14 * place, 150, 12, 30) for place in range(8)]
    frame = DetectSession(model=Blobs(), tile=160).step(scene(blocks, GROUND))
    assert sorted(item.box[0] for item in frame.instances) == [block[1] for block in blocks]


def test_tiles_come_on_for_small_objects():
    pixels = scene([(BLUE, 700, 100, 16, 16)], WIDE)
    found = [
        len(DetectSession(model=Blobs(smallest=0.03), tile=tile).step(pixels).instances) for tile in (0, None)
    ]
    assert found == [0, 1]


def test_tiles_rest_while_every_object_is_large():
    model = Blobs()
    session = DetectSession(model=model, interval=0)
    for picture in film([scene([(RED, 100, 100, 150, 150)], WIDE)] * 6):
        session.step(picture)
    assert model.calls == 6 + len(tiles_of((400, 1200), 640))
