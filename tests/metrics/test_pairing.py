from dataclasses import replace
from pathlib import Path

import pytest
from metrics.scenes import clip, thing

from masktrail.core import MasktrailError, MasktrailWarning, Span
from masktrail.metrics import pair_clips
from masktrail.metrics.pairing import pair_frames


def video(indices, name, pattern=None, **fields):
    names = [pattern.format(index) for index in indices] if pattern else None
    return clip(*[[thing(1)]] * len(indices), name=name, indices=indices, names=names, **fields)


def paired(truth, prediction, frames=None):
    return [(wanted.index, found.index) for wanted, found in pair_frames(truth, prediction, frames)]


MISMATCHES = {
    "short prediction": (range(6), range(5), "pred lacks frame 5 of gt"),
    "long prediction": (range(5), range(20), "gt lacks frame 5 of pred"),
    "prediction with a hole": (range(4), [0, 1, 3], "pred lacks frame 2 of gt"),
    "truth with a hole": ([0, 1, 3, 4], range(5), "gt lacks frame 2 of pred"),
    "truth of one frame": ([0], range(5), "gt lacks frame 1 of pred"),
    "numbered from 1": (range(1, 6), range(5), "pred lacks frame 5 of gt"),
}


@pytest.mark.parametrize(("truth", "prediction", "message"), MISMATCHES.values(), ids=MISMATCHES)
def test_frames_that_do_not_line_up_are_refused(truth, prediction, message):
    with pytest.raises(MasktrailError, match=message):
        paired(video(truth, "gt"), video(prediction, "pred"))


def test_sizes_must_agree():
    with pytest.raises(MasktrailError, match="pred: frame 0 is 9x8 pixels, but 200x40 in gt"):
        paired(video([0], "gt"), video([0], "pred", size=(8, 9)))


def test_a_span_scores_part_on_purpose():
    truth, prediction = video(range(9), "gt"), video([2, 4], "pred")
    assert paired(truth, prediction, Span(2, 6, 2)) == [(2, 2), (4, 4)]
    with pytest.raises(MasktrailError, match="no labelled frame in 20"):
        paired(truth, prediction, Span(20))


def test_sparse_truth_is_scored_where_it_has_labels():
    with pytest.warns(MasktrailWarning, match="only 3 of 13"):
        assert paired(video([0, 5, 10], "gt"), video(range(13), "pred")) == [(0, 0), (5, 5), (10, 10)]


def test_frames_named_alike_pair_by_name():
    truth = clip([], [], [], names=["00000.jpg", "00005.jpg", "00010.jpg"])
    assert paired(truth, video([0, 5, 10], "pred", "{:05d}.png")) == [(0, 0), (1, 5), (2, 10)]
    assert paired(truth, video(range(3), "pred", "frame{}.png")) == [(0, 0), (1, 1), (2, 2)]


def test_an_open_ended_file_is_empty_after_its_last_row():
    with pytest.warns(MasktrailWarning, match="pred ends before frame 2"):
        frames = list(pair_frames(video(range(4), "gt"), video(range(2), "pred", open_ended=True)))
    assert [len(found.instances) for _, found in frames] == [1, 1, 0, 0]


def test_tracks_may_outlive_a_truth_file_only_briefly():
    truth = video(range(30), "gt", open_ended=True)
    with pytest.warns(MasktrailWarning, match="gt ends before frame 30"):
        assert len(paired(truth, video(range(35), "pred"))) == 35
    with pytest.raises(MasktrailError, match="pred has objects in 30 later frames"):
        paired(truth, video(range(60), "pred"))
    assert len(paired(truth, video(range(60), "pred"), Span(0, 30))) == 30
    with pytest.warns(MasktrailWarning, match="gt ends before frame 30"):
        assert len(paired(truth, video(range(60), "pred"), Span(0, 60))) == 60
    with pytest.warns(MasktrailWarning, match="gt ends before frame 30"):
        assert len(paired(truth, video(range(60), "pred", open_ended=True))) == 60


def test_a_run_made_for_part_of_a_video_is_scored_on_that_part():
    truth, run = video(range(9), "gt"), video([2, 4], "run", span=Span(2, 6, 2))
    with pytest.warns(MasktrailWarning, match="scoring 2 of 9 frames"):
        assert paired(truth, run) == [(2, 2), (4, 4)]
    with pytest.raises(MasktrailError, match="run lacks frame 3"):
        paired(truth, run, Span(2, 6))


def clips(*names, **fields):
    return [clip(name=name, **fields) for name in names]


def test_sequences_pair_by_name_or_by_the_folder_of_a_run():
    run = replace(clip(name="video"), origin=Path("runs/a/run.sqlite"))
    pairs = pair_clips(clips("a", "b"), [*clips("b"), run])
    assert [(truth.name, prediction.name) for truth, prediction in pairs] == [("a", "video"), ("b", "b")]
    assert len(pair_clips(clips("a"), clips("z"))) == 1


@pytest.mark.parametrize(
    ("predicted", "message"),
    [("a", "lacks sequence b"), ("ac", "lacks sequence b.*has sequence c"), ("abc", "predicted sequence c")],
)
def test_sequences_that_do_not_line_up_are_refused(predicted, message):
    with pytest.raises(MasktrailError, match=message):
        pair_clips(clips("a", "b"), clips(*predicted))


def test_a_run_made_for_some_stills_is_scored_on_those():
    with pytest.warns(MasktrailWarning, match="scoring 2 of 3 images"):
        assert len(pair_clips(clips(*"abc", still=True), clips(*"ab", still=True, span=Span(0, 2)))) == 2


def test_a_split_is_predicted_whole_or_not_at_all():
    truth = clips("a", "b", split="train") + clips("c", "d", split="val")
    with pytest.warns(MasktrailWarning, match="only the split val"):
        assert len(pair_clips(truth, clips("c", "d"))) == 2
    with pytest.raises(MasktrailError, match="lacks sequence b"):
        pair_clips(truth, clips(*"acd"))


def test_a_split_picks_its_own_sequences():
    with pytest.warns(MasktrailWarning, match="only the split"):
        assert len(pair_clips(clips("a", "b", split="val"), clips(*"abc"))) == 2
