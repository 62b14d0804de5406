from contextlib import suppress
from tempfile import TemporaryDirectory

import pytest
from edit.runs import content, fill, masks, truth
from follow import balls
from hypothesis import given, settings
from hypothesis import strategies as st

from masktrail.core import MasktrailError, Span
from masktrail.edit import Doubt, Editor
from masktrail.store import history


def true_masks(id_, indices=range(12)):
    return {index: truth(index)[id_] for index in indices}


def test_splitting_and_merging_again(editor):
    fill(editor, truth)
    editor.describe([1], label="red", name="First", colour="#123456")
    new = editor.split(1, 5)
    assert (masks(editor, 1), masks(editor, new)) == (true_masks(1, range(5)), true_masks(1, range(5, 12)))
    assert editor.frame(5).instances[-1].label == "red"
    editor.merge([1, new])
    assert masks(editor, 1) == true_masks(1)
    assert [(track.id, track.name, track.colour) for track in editor.overview.tracks()][:-1] == [
        (1, "First", "#123456")
    ]


def test_merging_joins_masks_and_forgets_that_one_part_was_absent(editor):
    fill(editor, truth, range(2))
    editor.delete([2], Span(1, 2))
    editor.merge([2, 1])
    assert masks(editor, 2) == {0: truth(0)[1] | truth(0)[2], 1: truth(1)[1]}
    assert (editor.run.ids(), editor.run.anchors(2)) == ([2], [])


def test_swapping_and_deleting(editor):
    fill(editor, truth)
    editor.swap([1, 2], 8)
    editor.delete([1], Span(2, 6))
    assert masks(editor, 1) == true_masks(1, [0, 1, 6, 7]) | true_masks(2, range(8, 12))
    editor.delete([2])
    assert editor.run.ids() == [1]
    assert editor.paint(0, None, [(5, 5)], 3) == 3


def test_marks_cover_only_frames_that_were_seen(editor):
    fill(editor, truth, range(3))
    editor.mark_complete(Span(1, 8))
    editor.mark_complete(Span(9, 10), (0, 0, 50, 40))
    editor.unmark(Span(1, 2))
    assert editor.run.complete_regions == {2: [(0, 0, 320, 180)], 9: [(0, 0, 50, 40)]}
    assert editor.overview.completeness() == [(0, 2, 0), (2, 3, 1), (9, 10, 0.5)]


def test_doubts_are_met_in_order_until_they_are_settled(editor):
    fill(editor, lambda index: {2: truth(index)[2]} | ({} if 2 <= index < 9 else {1: truth(index)[1]}))
    fill(editor, lambda index: {2: truth(index)[2]}, [4, 5], score=0.3)
    fill(editor, lambda _: balls.draw({2: (100, 150)})[1], [11])
    found = []
    while doubts := editor.overview.next_doubts(found[-1].frame if found else 0):
        found += doubts
    assert found == [(2, 1, "is lost"), (4, 2, "has a low score"), (9, 1, "is back"), (11, 2, "jumps")]
    assert editor.overview.next_doubts(11, [2], backwards=True) == [Doubt(4, 2, "has a low score")]
    editor.mark_complete(Span(2, 3))
    assert editor.overview.next_doubts(0, [1]) == [Doubt(9, 1, "is back")]
    assert editor.overview.tracks()[1].stretches == [(0, 4, 0.9), (4, 6, 0.3), (6, 12, 0.9)]


def test_a_new_edit_ends_redo_and_old_steps_are_forgotten(editor, monkeypatch):
    monkeypatch.setattr(history, "KEPT_STEPS", 3)
    fill(editor, truth, [0])
    for name in "abcd":
        editor.describe([1], name=name)
    editor.undo()
    editor.describe([1], name="c")
    assert editor.run.next_step(redo=True), "an edit that changes nothing is no step"
    editor.describe([1], name="e")
    assert editor.redo() is None
    assert [bool(editor.undo()) for _ in range(4)] == [True, True, True, False]
    assert editor.run.details(1).name == "a"


def test_an_edit_that_fails_half_way_leaves_nothing(editor):
    fill(editor, truth)
    before = content(editor)
    editor.run._database.execute(
        "CREATE TEMP TRIGGER full BEFORE INSERT ON instances WHEN new.frame = 9"
        " BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
    )
    with pytest.raises(MasktrailError, match="disk is full"):
        editor.split(1, 5)
    assert content(editor) == before


_id, _index = st.integers(1, 3), st.integers(0, 3)
_span = st.builds(lambda start, count: Span(start, start + count), _index, st.integers(1, 3))
_edits = st.one_of(
    st.tuples(st.just("paint"), _index, st.none() | _id, st.just([(50, 50), (250, 130)]), st.integers(1, 50)),
    st.tuples(st.just("delete"), st.tuples(_id), _span),
    st.tuples(st.just("merge"), st.tuples(_id, _id)),
    st.tuples(st.just("swap"), st.tuples(_id, _id), _index),
    st.tuples(st.just("split"), _id, _index),
    st.tuples(st.sampled_from(["mark_complete", "unmark"]), _span),
)


@settings(max_examples=20)
@given(st.lists(_edits, min_size=3, max_size=6))
def test_any_edits_are_undone_and_redone_exactly_even_after_closing(frames, edits):
    with TemporaryDirectory() as folder:
        with Editor(frames, folder) as editor:
            fill(editor, truth, range(3))
            states = {editor.run.next_step(redo=False).number: content(editor)}
            for name, *arguments in edits:
                with suppress(MasktrailError):
                    getattr(editor, name)(*arguments)
                states[editor.run.next_step(redo=False).number] = content(editor)
        with Editor(None, folder) as editor:
            for state in reversed(states.values()):
                assert content(editor) == state
                editor.undo()
            assert not len(editor.run)
            for state in states.values():
                editor.redo()
                assert content(editor) == state
