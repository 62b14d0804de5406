"""The engine on the benchmark's clips of identical objects, with a seed that it is not reported on."""

from dataclasses import replace

import pytest

from benchmarks.lookalikes.judging import judge, trial, with_session
from benchmarks.lookalikes.scenes import STORIES, film
from masktrail.core import Frame


@pytest.mark.parametrize("story", ["occlusion", "comeback", "light", "turning", "cut"])
def test_no_twin_is_taken_for_the_object(session, story):
    verdict = trial(with_session(session), story, seed=1)
    # It may be found a few frames late. A twin, once taken, is kept for ten or more.
    assert verdict.frames_astray <= 5
    assert verdict.iou > 0.7


def test_the_judge_tells_the_truth_from_a_loss_and_from_a_twin():
    truth = [frame for _, frame in film("turning", 0)]
    lost = [frame if frame.index < 20 else Frame(frame.index, (), frame.size) for frame in truth]
    swapped = [
        Frame(frame.index, tuple(replace(item, id=3 - item.id) for item in frame.instances[:2]), frame.size)
        for frame in truth
    ]
    verdicts = [judge(truth, found) for found in (truth, lost, swapped)]
    assert [(item.failures, item.frames_astray) for item in verdicts] == [(0, 0), (1, 8), (1, 27)]


@pytest.mark.parametrize("story", STORIES)
def test_a_seed_gives_one_clip_that_starts_with_the_object_in_plain_view(story):
    (first, truth), (again, _) = (next(film(story, 7)) for _ in range(2))
    assert (first.pixels == again.pixels).all()
    assert truth.instances[0].label == "followed"
    assert truth.instances[0].score > 0.9
