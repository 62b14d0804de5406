from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from metrics.scenes import clip, thing

from masktrail.metrics import score_mot

A, OTHER = thing(1), thing(7)
REGION = thing(9, 0, 200, label="ignore", crowd=True)
CAR, BUS = thing(1, label="car"), thing(2, 100, label="bus")
# DetA, AssA, MOTA, IDF1, IDSW
CASES = {
    "perfect under another id": ([[A]] * 4, [[OTHER]] * 4, (1, 1, 1, 1, 0)),
    "a switch halfway": ([[A]] * 4, [[A], [A], [OTHER], [OTHER]], (1, 0.5, 0.75, 0.5, 1)),
    "a switch across a gap": ([[A]] * 3, [[A], [], [OTHER]], (2 / 3, 1 / 3, 1 / 3, 0.4, 1)),
    "nothing found": ([[A]] * 2, [[], []], (0, 0, 0, 0, 0)),
    "a false track": ([[A]] * 2, [[A, thing(2, 100)]] * 2, (0.5, 1, 0, 2 / 3, 0)),
    "IoU of one half": ([[A]], [[thing(1, width=10)]], (10 / 19, 10 / 19, 1, 1, 0)),
    "a region excuses only the unmatched": ([[A, REGION]], [[A, thing(2, 100)]], (1, 1, 1, 1, 0)),
    "a wrong class is a miss and a false one": (
        [[CAR, BUS]],
        [[CAR, replace(BUS, label="car")]],
        (1 / 3, 1, 0, 0.5, 0),
    ),
}


@pytest.mark.parametrize(("truth", "prediction", "expected"), CASES.values(), ids=CASES)
def test_worked_cases(truth, prediction, expected):
    hota, *rest = score_mot([(clip(*truth), clip(*prediction))]).summary.values()
    assert rest == pytest.approx(expected)
    assert hota == pytest.approx((expected[0] * expected[1]) ** 0.5)


@pytest.mark.parametrize("label", ["object", "person"])
@pytest.mark.parametrize(("ignored", "mota"), [("reflection", 1), ("occluder", 0)])
def test_of_mot17s_unscored_classes_only_distractors_excuse_a_match(label, ignored, mota):
    truth = clip([thing(1, label="pedestrian"), thing(2, 100, label=ignored, crowd=True)])
    prediction = clip([thing(1, label=label), thing(2, 100, label=label)])
    assert score_mot([(truth, prediction)]).summary["MOTA"] == mota


def test_ignored_regions_in_a_prediction_are_not_objects():
    scene = clip([CAR, REGION, thing(3, 50, label="occluder", crowd=True)])
    assert score_mot([(scene, scene)]).summary["MOTA"] == 1


def test_a_match_that_holds_is_kept_over_a_closer_rival():
    prediction = clip([thing(1, 3)], [thing(1, 3), thing(2)])
    assert score_mot([(clip([A], [A]), prediction)]).summary["IDSW"] == 0


scenes = st.lists(st.dictionaries(st.integers(1, 4), st.integers(0, 40), min_size=1), min_size=5, max_size=5)


def drawn(scene, masks=True):
    return clip(*([thing(id, x, masks=masks) for id, x in frame.items()] for frame in scene))


@given(scenes, scenes)
def test_rectangles_score_the_same_as_masks_and_as_boxes(truth, prediction):
    masks, boxes = (score_mot([(drawn(truth, m), drawn(prediction, m))]) for m in (True, False))
    assert masks.summary == boxes.summary
    assert masks.method != boxes.method


@given(scenes, scenes)
def test_idf1_is_symmetric_and_videos_do_not_affect_each_other(truth, prediction):
    pair = drawn(truth), drawn(prediction)
    both = score_mot([(replace(pair[1], name="swapped"), pair[0]), pair]).by_sequence
    assert both["clip"] == pytest.approx(score_mot([pair]).summary)
    assert both["clip"]["IDF1"] == pytest.approx(both["swapped"]["IDF1"])
