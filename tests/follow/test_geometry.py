"""Windows, courses and overlaps, which need no model."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masktrail.core import Mask
from masktrail.core.boxes import box_area, box_iou, shared_area
from masktrail.follow.course import Course
from masktrail.follow.framing import frame_box
from masktrail.follow.overlaps import settle
from masktrail.follow.presets import PRESETS
from masktrail.follow.sharing import part_for, plan_sharing
from masktrail.follow.sighting import Sighting
from masktrail.models.sam2 import Window

sides = st.integers(1, 8000)
shares = st.floats(-0.5, 1.5)


@given(
    st.sampled_from(list(PRESETS.values())), sides, sides, shares, shares, shares, shares, st.floats(1, 500)
)
def test_a_window_is_in_the_frame_holds_the_box_and_has_a_valid_grid(
    preset, height, width, a, b, c, d, thickness
):
    box = min(a, c) * width, min(b, d) * height, max(a, c) * width, max(b, d) * height
    window = frame_box(box, thickness, (height, width), preset)
    x0, y0, x1, y1 = window.box
    assert 0 <= x0 < x1 <= width
    assert 0 <= y0 < y1 <= height
    visible = np.clip(box, 0, [width, height] * 2)
    assert shared_area(visible, window.box) == pytest.approx(box_area(visible))
    assert all(side >= 8 and side % 2 == 0 for side in window.grid)
    assert window.grid[0] * window.grid[1] <= 1.2 * preset.tokens[1]


def square(x, y, side=20):
    return Mask.from_crop(np.ones((side, side), bool), x, y, (500, 500))


@given(st.integers(-8, 8), st.integers(-8, 8), st.integers(-8, 8))
def test_a_course_learns_a_steady_motion_under_a_panning_camera(dx, dy, pan):
    course, camera = Course(square(240, 240)), np.array([[1, 0, pan], [0, 1, 0]], float)
    for step in range(1, 11):
        course.advance(camera)
        seen = square(240 + step * (dx + pan), 240 + step * dy)
        fit = box_iou(course.expected, seen.box)
        course.observe(seen)
    assert fit > 0.95


@given(st.integers(0, 999), st.lists(st.booleans(), min_size=1, max_size=5))
def test_settling_gives_each_claimed_pixel_one_owner(seed, given_flags):
    random, sightings = np.random.default_rng(seed), {}
    for id_, is_given in enumerate(given_flags):
        x, y = random.integers(0, 20, 2).tolist()
        window, logits = (
            Window((x, y, x + 30, y + 30), (8, 8), (50, 50)),
            random.normal(size=(6, 6)).astype("f"),
        )
        sightings[id_] = Sighting(window, None, logits, logits, window.mask(logits), 1, 1, is_given, is_given)
    settled = settle(sightings, {id_: Course(item.mask) for id_, item in sightings.items() if id_ % 2})
    assert not any((a.mask & b.mask).area for a, b in combinations(settled.values(), 2))
    for chosen in sightings.keys(), [id_ for id_ in sightings if sightings[id_].given]:
        before, after = (
            np.any([items[id_].mask.to_array() for id_ in chosen], 0) for items in (sightings, settled)
        )
        assert np.array_equal(before, after)


@given(st.integers(0, 999), st.integers(1, 12))
def test_each_neighbour_gets_a_part_of_a_shared_window_that_holds_its_object(seed, count):
    random, size = np.random.default_rng(seed), (240, 320)
    starts = random.uniform(0, 0.8, (count, 2)) * size[::-1]
    boxes = np.hstack([starts, np.minimum(starts + random.uniform(10, 70, (count, 2)), size[::-1])])
    windows = [frame_box(tuple(box), 10, size, PRESETS["balanced"]) for box in boxes]
    groups = plan_sharing(windows)
    assert sorted(place for members, _ in groups for place in members) == list(range(count))
    for members, shared in groups:
        assert shared_area(shared.box, (0, 0, 320, 240)) == box_area(shared.box)
        for place in members:
            part = shared.part(part_for(windows[place], shared))
            assert shared_area(boxes[place], part.box) > 0.9 * box_area(boxes[place])
            assert box_area(part.box) / np.prod(part.grid) == pytest.approx(
                box_area(shared.box) / np.prod(shared.grid)
            )


def test_a_huddle_is_encoded_for_far_fewer_tokens():
    boxes = [(x, y, x + 20, y + 12) for x in range(200, 300, 25) for y in range(200, 260, 15)]
    windows = [frame_box(box, 12, (1080, 1920), PRESETS["balanced"].for_prompt(False)) for box in boxes]
    shared = [window for _, window in plan_sharing(windows)]
    assert sum(np.prod(item.grid) for item in shared) < sum(np.prod(item.grid) for item in windows) / 3
