import numpy as np
import pytest
from edit.runs import content, fill, masks, truth
from follow import balls
from hypothesis import given
from hypothesis import strategies as st

from masktrail.core import MasktrailError
from masktrail.edit.drawing import stroke_mask
from masktrail.follow import FollowSession, Prompt


def test_clicks_give_the_masks_that_follow_gives_and_further_ones_encode_nothing(
    editor, network, monkeypatch
):
    id_ = editor.prompt(0, points=[(50, 50)], label=" red\tball ")
    [item] = editor.frame(0).instances
    assert (item.label, item.model_labelled) == ("red ball", True)
    assert item.mask.iou(truth(0)[1]) > 0.85
    encoded = editor.segmenter._prompter._encoded
    misses = encoded.cache_info().misses
    editor.prompt(0, id_, negative_points=[(75, 50)])
    editor.prompt(0, id_, points=[(40, 55)])
    assert encoded.cache_info().misses == misses
    prompt = Prompt(id_, points=[(50, 50), (40, 55)], negative_points=[(75, 50)])
    [followed] = FollowSession(model=network).step(editor.video.picture(0), [prompt]).instances
    assert masks(editor, id_)[0] == followed.mask


def test_a_click_on_a_stored_mask_changes_only_the_patch_under_it(editor):
    pixels, [ball, other] = balls.SIZE, truth(0).values()
    speck = stroke_mask([(20, 50)], 3, pixels)
    fill(editor, lambda _: {1: (ball - stroke_mask([(66, 30), (66, 70)], 24, pixels)) | speck, 2: other}, [0])
    editor.prompt(0, 1, points=[(61, 50)])
    assert masks(editor, 1)[0].iou(ball) > 0.85
    assert not (speck - masks(editor, 1)[0]).area
    editor.prompt(0, 1, negative_points=[(20, 50)])
    assert not (speck & masks(editor, 1)[0]).area
    assert masks(editor, 1)[0].iou(ball) > 0.85
    assert masks(editor, 2)[0] == other


def test_a_click_while_zoomed_in_means_something_in_sight(editor):
    stripe = editor.prompt(0, points=[(50, 50)], sight=(39, 39, 61, 61))
    assert 10 < masks(editor, stripe)[0].area < truth(0)[1].area / 4
    ball = editor.prompt(0, points=[(270, 130)], sight=(245, 100, 330, 145))
    assert masks(editor, ball)[0].iou(truth(0)[2]) > 0.85


def test_a_pixel_has_one_owner(editor):
    corner = stroke_mask([(36, 36)], 20, balls.SIZE)
    fill(editor, lambda _: {1: corner}, [0])
    ball = editor.prompt(0, box=(30, 30, 70, 70))
    assert masks(editor, 1)[0] == corner
    assert masks(editor, ball)[0].iou(truth(0)[1] - corner) > 0.85
    editor.paint(0, ball, [(36, 36)], 6)
    assert masks(editor, 1)[0] == corner - stroke_mask([(36, 36)], 6, balls.SIZE)
    assert not (masks(editor, 1)[0] & masks(editor, ball)[0]).area


def test_masks_that_came_overlapping_stay_so(editor):
    both = {1: truth(0)[1], 2: truth(1)[1]}
    fill(editor, lambda _: both, [0])
    editor.paint(0, 1, [(5, 5)], 1)
    assert (masks(editor, 1)[0].area, masks(editor, 2)[0]) == (both[1].area + 1, both[2])


def test_only_a_mask_that_no_model_began_is_not_model_labelled(editor):
    fill(editor, truth, [0])
    editor.paint(0, 1, [(50, 50)], 1, erase=True)
    own = editor.paint(0, None, [(5, 5), (9, 5)], 1)
    assert [(item.id, item.model_labelled) for item in editor.frame(0).instances] == [
        (1, True),
        (2, True),
        (own, False),
    ]
    assert masks(editor, 1)[0].area == truth(0)[1].area - 1
    assert masks(editor, own)[0].box == (5, 5, 10, 6)


@given(st.integers(-30, 50), st.integers(-30, 50), st.integers(1, 30))
def test_a_dab_covers_the_pixels_within_its_width(x, y, width):
    rows, columns = np.mgrid[:20, :25]
    assert (
        stroke_mask([(x + 0.7, y)], width, (20, 25)).to_array()
        == (np.hypot(columns - x, rows - y) <= width / 2)
    ).all()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda e: e.prompt(12, points=[(1, 1)]), "no frame 12"),
        (lambda e: e.prompt(0, points=[(320, 1)]), "outside the 320x180 frame"),
        (lambda e: e.prompt(0, 9, points=[(1, 1)]), "no object 9"),
        (lambda e: e.prompt(0, negative_points=[(1, 1)]), "click on the object first"),
        (lambda e: e.paint(0, 1, [], 3), "a stroke needs"),
        (lambda e: e.paint(0, 1, [(float("nan"), 1)], 3), "a stroke needs"),
        (lambda e: e.describe([1], label="  "), "needs a name"),
        (lambda e: e.describe([1], name="x" * 201), "at most 200"),
        (lambda e: e.describe([1], colour="red;"), "#rrggbb"),
        (lambda e: e.describe([1, 2**70], label="car"), "no object"),
        (lambda e: e.merge([1, 1]), "two objects"),
        (lambda e: e.split(1, 0), "would be empty"),
        (lambda e: e.swap([1], 0), "exactly two"),
        (lambda e: e.follow([], 0), "no object is chosen"),
        (lambda e: e.export("run"), "not one of the formats"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(editor, edit, message):
    fill(editor, truth, [0, 1])
    before = content(editor)
    with pytest.raises(MasktrailError, match=message):
        edit(editor)
    assert content(editor) == before
    assert editor.undo().title == "Fill"
