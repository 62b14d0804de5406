import numpy as np
import pytest

from masktrail.video.scene import draw_scene


@pytest.mark.parametrize(
    ("seed", "size"), [(0, (240, 426)), (1, (181, 241)), (2, (200, 200)), (3, (320, 180))]
)
def test_the_ladybirds_start_whole_and_apart_and_then_overlap(seed, size):
    frames = [frame for _, frame in draw_scene(seed, 17, size)]
    areas = np.array([[instance.mask.area for instance in frame.instances] for frame in frames])
    assert areas.shape == (17, 3)
    assert np.ptp(areas[0]) < 0.05 * areas[0].max()
    for instance in frames[0].instances:
        x0, y0, x1, y1 = instance.box
        assert 0 < x0 < x1 < size[1] and 0 < y0 < y1 < size[0]
    assert 0.4 < (areas.min(axis=1) / areas.max(axis=1)).min() < 0.95


def test_the_masks_lie_on_the_red_shells():
    for picture, frame in draw_scene(0, 5, (240, 426)):
        owners = sum(instance.mask.to_array().astype(int) for instance in frame.instances)
        is_red = picture.pixels[..., 0] > 2.5 * picture.pixels[..., 1] + 20
        assert owners.max() == 1
        assert owners[is_red].mean() > 0.99
        assert is_red[owners > 0].mean() > 0.3


def test_the_seed_decides_the_clip():
    first, again, other = (next(draw_scene(seed, 1, (90, 160)))[0].pixels for seed in (4, 4, 5))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
