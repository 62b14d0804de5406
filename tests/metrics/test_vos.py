import pytest
from metrics.scenes import clip, thing

from masktrail.core import MasktrailError, MasktrailWarning
from masktrail.metrics import score_vos

A, HALF, B = thing(1), thing(1, width=10), thing(2, 100)
VOID = thing(255, 10, 10, label="void", crowd=True)
CASES = {
    "first and last frames are left out": ([[A]] * 3, [[], [A], []], {"clip_1": [1]}),
    "a lost object scores 0": ([[A]] * 4, [[A], [HALF], [], []], {"clip_1": [0.5, 0]}),
    "absent on both sides scores 1": ([[A], [], [], []], [[A], [], [A], []], {"clip_1": [1, 0]}),
    "a late object starts after its first frame": ([[], [B], [B], [B]], [[], [], [B], []], {"clip_2": [1]}),
    "void is background": ([[HALF, VOID]] * 3, [[A]] * 3, {"clip_1": [0.5]}),
}


@pytest.mark.parametrize(("truth", "prediction", "expected"), CASES.values(), ids=CASES)
def test_j_by_frame(truth, prediction, expected):
    objects = score_vos([(clip(*truth), clip(*prediction))]).objects
    assert {name: scores.j.tolist() for name, scores in objects.items()} == expected


def test_decay_holds_past_256_frames():
    summary = score_vos([(clip(*[[A]] * 600), clip(*[[A]] * 300, *[[]] * 300))]).summary
    assert (summary["J-Decay"], summary["F-Decay"], summary["J-Recall"]) == (1, 1, 0.5)


def test_youtube_vos_weighs_seen_and_unseen_alike_on_listed_frames():
    objects = [thing(1, label="person"), thing(2, 50, label="giant_panda"), thing(3, 100, label="kangaroo")]
    listed = {1: frozenset({0, 2}), 2: frozenset({0, 1, 2}), 3: frozenset({0, 1, 2})}
    pair = clip(*[objects] * 3, object_frames=listed), clip(objects, objects[1:], objects[:2])
    summary = score_vos([pair]).summary
    expected = {"J-Seen": 1, "F-Seen": 1, "J-Unseen": 0.5, "F-Unseen": 0.5, "G": 0.75}
    assert {name: summary[name] for name in expected} == expected
    assert score_vos([pair], seen=["Kangaroo"]).summary["J-Seen"] == 0.5


@pytest.mark.parametrize(
    ("prediction", "message"),
    [([A, B], "frame 0 has object 2"), ([thing(1, masks=False)], "object 1 in frame 1 has no mask")],
)
def test_what_j_and_f_cannot_score_is_refused(prediction, message):
    with pytest.raises(MasktrailError, match=message):
        score_vos([(clip(*[[A]] * 3), clip(*[prediction] * 3))])


def test_truth_without_masks_gives_the_iou_of_boxes():
    box = thing(1, masks=False)
    scores = score_vos([(clip(*[[box]] * 5), clip([A], [A], [HALF], [], [A]))])
    assert scores.objects["clip_1"].j.tolist() == [1, 0.5, 0]
    assert [scores.summary[name] for name in ("J-Mean", "F-Mean", "J&F-Mean")] == [0.5, None, None]
    with pytest.raises(MasktrailError, match="object 1 has no mask, but others have"):
        score_vos([(clip(*[[box, B]] * 3), clip(*[[A, B]] * 3))])


def test_worker_processes_give_the_same_scores_and_errors():
    pairs = [
        (clip(*[[A]] * 3, name=str(width)), clip(*[[thing(1, width=width)]] * 3)) for width in (5, 10, 20)
    ]
    assert score_vos(pairs, parallel=True).to_json() == score_vos(pairs).to_json()
    with pytest.warns(MasktrailWarning, match="object 2 appears too late"):
        score_vos([*pairs, (clip([A], [A], [A, B]), clip([A], [A], [A]))], parallel=True)
    with pytest.raises(MasktrailError, match="lacks frame 1"):
        score_vos([*pairs, (clip([A], [A]), clip([A]))], parallel=True)
