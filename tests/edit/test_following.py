from detect.blobs import Blobs
from edit.runs import content, fill, masks, truth
from follow import balls

from masktrail.core import Frame, Instance, Span
from masktrail.edit import Editor, Watch
from masktrail.follow import Prompt, follow_frames


class StopAfter(Watch):
    def __init__(self, frames):
        super().__init__()
        self.frames = frames

    def report(self, *progress):
        super().report(*progress)
        self.stopped = self.done >= self.frames


def is_true(editor, id_, indices):
    found = masks(editor, id_)
    return list(found) == list(indices) and all(found[index].iou(truth(index)[id_]) > 0.8 for index in found)


def drifted(index):
    """The first ball's mask sits on the grass in frames 4 to 6."""
    return truth(index) | (balls.draw({1: (160, 90)})[1] if 4 <= index <= 6 else {})


def test_following_gives_what_the_command_gives_and_goes_on_after_a_stop(editor, frames, network):
    id_ = editor.prompt(0, box=(30, 30, 70, 70))
    editor.follow([id_], 0, watch=StopAfter(3))
    prompts = [Prompt(id_, box=(30, 30, 70, 70))]
    followed = follow_frames(frames, prompts, frames=Span(0, 4), preset="fast", model=network)
    assert masks(editor, id_) == {frame.index: frame.instances[0].mask for frame in followed}
    editor.follow([id_], 3)
    assert is_true(editor, id_, range(12))
    editor.undo()
    assert editor.run.indices().tolist() == [0, 1, 2, 3]


def test_following_back_keeps_what_a_person_said(editor):
    id_ = editor.prompt(6, box=(66, 30, 106, 70))
    editor.follow([id_], 6, 0)
    assert is_true(editor, id_, range(7))
    editor.paint(4, id_, [(74, 50)], 5, erase=True)
    editor.delete([id_], Span(2, 3))
    holed = masks(editor, id_)[4]
    editor.follow([id_], 6, 0)
    assert is_true(editor, id_, [0, 1, 3, 4, 5, 6])
    assert masks(editor, id_)[4] == holed


def test_a_correction_changes_one_object_and_only_as_far_as_it_was_wrong(editor):
    fill(editor, drifted)
    before, watch = content(editor), Watch()
    editor.prompt(5, 1, points=[(80, 50)])
    editor.carry(watch)
    assert is_true(editor, 1, range(12))
    assert [index for index, mask in masks(editor, 1).items() if mask != drifted(index)[1]] == [4, 5, 6]
    assert masks(editor, 2) == {index: truth(index)[2] for index in range(12)}
    assert watch.done == 8  # Each way, the wrong frame and three that agree.
    editor.undo()
    assert content(editor) == before


def test_a_stopped_correction_goes_on_in_the_next_session(editor, frames):
    fill(editor, drifted)
    editor.prompt(4, 1, box=(54, 30, 94, 70))
    editor.carry(StopAfter(1))
    assert not is_true(editor, 1, range(12))
    editor.__exit__()
    with Editor(frames, editor.run.path.parent, preset="fast") as again:
        again.carry()
        assert is_true(again, 1, range(12))
        assert not again.run.corrections()


def test_a_new_object_or_a_touch_of_the_brush_is_no_correction(editor):
    fill(editor, lambda index: {2: truth(index)[2]})
    editor.paint(5, None, [(80, 50)], 30)
    editor.paint(5, 2, [(240, 130)], 2, erase=True)
    assert not editor.run.corrections()


def test_boxes_get_masks_and_keep_their_place(editor):
    editor.run.update(
        {}, *(Frame(i, (Instance(1, (30 + 6 * i, 30, 70.5 + 6 * i, 70)),), balls.SIZE) for i in (0, 2))
    )
    editor.follow([1], 0, 3)
    assert is_true(editor, 1, range(4))
    [item] = editor.frame(2).instances
    assert (item.box, item.model_labelled) == ((42, 30, 82.5, 70), True)


def test_detection_adds_only_what_the_run_lacks(editor):
    fill(editor, lambda index: {1: truth(index)[1]}, range(6))
    before = content(editor)
    assert editor.detect(Span(2), watch=StopAfter(4), model=Blobs(), interval=0) == 1
    assert [(track.id, track.label) for track in editor.overview.tracks()] == [(1, "ball"), (2, "person")]
    assert masks(editor, 1) == {index: truth(index)[1] for index in range(6)}
    assert is_true(editor, 2, range(2, 6))
    assert editor.run.complete_regions == {}
    editor.undo()
    assert content(editor) == before
