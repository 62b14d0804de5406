"""Traces, alibis and doubt, which need no model."""

import numpy as np
import pytest
from follow.balls import RADIUS, SIZE, draw
from hypothesis import given, settings
from hypothesis import strategies as st

from masktrail.core import Mask, Picture
from masktrail.follow.course import Course
from masktrail.follow.past import Past
from masktrail.follow.shapes import covered, sample_points
from masktrail.follow.sighting import Sighting
from masktrail.follow.trace import Trace
from masktrail.follow.whereabouts import Whereabouts


def twins(*centres):
    """Pixels with the same ball at each of `centres`, and their masks."""
    pixels, masks = draw({})[0], []
    for centre in centres:
        alone, found = draw({1: centre})
        masks.append(found[1])
        pixels[found[1].to_array()] = alone[found[1].to_array()]
    return pixels, masks


class Film:
    """Feeds frames to the whereabouts of the first ball of the first frame."""

    def __init__(self, *centres):
        self.past, self.index = Past(), 0
        pixels, masks = twins(*centres)
        self.past.add(Picture(0, 0, pixels))
        self.whereabouts = Whereabouts(self.past, seen(masks[0]))

    def show(self, *centres, light=1.0):
        pixels, masks = twins(*centres)
        self.index += 1
        self.past.add(Picture(self.index, 0, (pixels * light).astype(np.uint8)))
        self.whereabouts.advance()
        return masks


def seen(mask, quality=0.95):
    return Sighting(None, None, None, None, mask, quality, 8)


@given(st.integers(0, 999))
def test_sampled_points_lie_on_their_mask_and_are_spread_over_it(seed):
    pixels = np.random.default_rng(seed).random((30, 40)) < 0.3
    mask, left = Mask.from_array(pixels), Mask.from_array(pixels & (np.arange(40) < 20))
    points = sample_points(mask, 200)
    assert covered(mask, points) == 1
    assert covered(left, points) == pytest.approx(left.area / mask.area, abs=0.02)


@settings(max_examples=20)
@given(st.integers(-9, 9), st.integers(-6, 6), st.integers(1, 3))
def test_a_trace_holds_a_ball_through_dropped_frames(dx, dy, stride):
    film = Film((160, 90))
    trace = Trace(Course(film.whereabouts.course.mask), film.past.latest)
    for index in 1, 2, 2 + stride, 3 + stride:
        film.index = index - 1
        [mask] = film.show((160 + dx * index, 90 + dy * index))
        trace.go_to(film.past.latest, RADIUS)
    assert covered(mask, trace.course.points()) > 0.85


@pytest.mark.parametrize("light", [1, 0.5])
def test_a_twin_that_was_in_view_has_an_alibi_and_a_newcomer_has_none(light):
    film = Film((50, 40), (120, 140))
    for step in range(1, 40):
        [twin] = film.show((120 + 3 * step, 140), light=light if step > 2 else 1)
        if step > 3:
            assert film.whereabouts.is_twin(twin)
    twin, newcomer = film.show((240, 140), (270, 40), light=light)
    assert film.whereabouts.is_twin(twin)
    assert not film.whereabouts.is_twin(newcomer)


def test_an_object_that_was_missed_and_has_turned_is_not_its_own_twin():
    film = Film((50, 40))
    for step in range(1, 12):
        [mask] = film.show((50 + 7 * step, 40 + 7 * step))
    assert not film.whereabouts.is_twin(mask)


def test_nothing_is_held_against_a_mask_after_a_sighting_that_was_unsure():
    film = Film((50, 40), (120, 140))
    film.whereabouts.learn(seen(film.show((50, 40), (120, 140))[0], quality=0.4))
    assert not film.whereabouts.is_twin(film.show((120, 140))[0])


def test_a_swollen_mask_becomes_the_truth_only_after_its_probation():
    film, areas = Film((100, 90)), []
    for step in range(20):
        masks = film.show((100, 90), *[(130, 90)] * (step >= 6))
        film.whereabouts.learn(seen(masks[0] | masks[-1]))
        areas.append(film.whereabouts.steady.mask.area / masks[0].area)
    assert areas[:13] == [1] * 13
    assert areas[-1] > 1.5


def test_the_past_is_bounded_in_frames_and_in_bytes():
    for size, most in (SIZE, 24), ((2160, 3840), 6):
        past, pixels = Past(), np.zeros((*size, 3), np.uint8)
        for index in range(most + 3):
            past.add(Picture(index, 0, pixels))
        assert len(past.shots) == most


def test_a_course_stays_finite_under_an_endless_zoom():
    course = Course(twins((50, 40))[1][0])
    for _ in range(20_000):
        course.advance(np.array([[1.05, 0, 0], [0, 1.05, 0]]))
    assert np.isfinite(course.extent)
