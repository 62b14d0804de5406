import numpy as np
import pytest
from follow.balls import SIZE, agree, draw, masks_in, rolling

from masktrail.core import MasktrailError
from masktrail.follow import Prompt
from masktrail.video.scene import draw_scene

TRUTH = rolling(0)[1]


@pytest.mark.parametrize(
    "prompt",
    [
        Prompt(1, mask=TRUTH[1]),
        Prompt(1, mask=TRUTH[1].to_array()),
        Prompt(1, box=TRUTH[1].box),
        Prompt(1, points=[(56, 44)]),
        Prompt(1, points=[(56, 44), (44, 56)], negative_points=[(90, 50)]),
    ],
    ids=["mask", "array", "box", "click", "clicks"],
)
def test_each_kind_of_prompt_is_followed(session, prompt):
    for index in range(4):
        pixels, truth = rolling(index)
        frame = session.step(pixels, [] if index else [prompt])
        assert frame.index == index
        assert agree(masks_in(frame), {1: truth[1]})


def test_only_a_given_mask_is_not_model_labelled(session):
    first = session.step(rolling(0)[0], [Prompt(1, label="red", mask=TRUTH[1]), Prompt(2, box=TRUTH[2].box)])
    assert masks_in(first)[1] == TRUTH[1]
    assert [(item.label, item.model_labelled) for item in first.instances] == [
        ("red", False),
        ("object", True),
    ]
    assert all(item.model_labelled for item in session.step(rolling(1)[0]).instances)


def test_objects_are_added_and_dropped_at_any_frame(session):
    session.step(rolling(0)[0], [Prompt(1, mask=TRUTH[1])])
    pixels, truth = rolling(1)
    session.step(pixels)
    assert agree(masks_in(session.prompt(Prompt(2, box=truth[2].box))), truth)
    assert masks_in(session.drop(1)).keys() == {2}
    assert agree(masks_in(session.step(rolling(2)[0])), {2: rolling(2)[1][2]})


@pytest.mark.parametrize("kind", ["mask", "box", "points"])
def test_a_correction_moves_an_identity_for_good(session, kind):
    session.step(rolling(0)[0], [Prompt(7, mask=TRUTH[1])])
    pixels, truth = rolling(1)
    said = {"mask": truth[2], "box": truth[2].box, "points": [(270, 124)]}[kind]
    assert agree(masks_in(session.step(pixels, [Prompt(7, **{kind: said})])), {7: truth[2]})
    assert agree(masks_in(session.step(rolling(2)[0])), {7: rolling(2)[1][2]})


def test_a_negative_click_takes_its_pixel_out_of_the_mask(session):
    pixels, truth = draw({1: (100, 90), 2: (134, 90)})
    session.step(pixels, [Prompt(1, mask=truth[1] | truth[2])])
    session.step(pixels)
    session.prompt(Prompt(1, points=[(100, 84)]))
    mask = masks_in(session.prompt(Prompt(1, negative_points=[(140, 88)])))[1]
    assert mask.covers((100, 84))
    assert not mask.covers((140, 88))


def test_an_empty_mask_says_that_the_object_is_absent(session):
    session.step(rolling(0)[0], [Prompt(1, mask=TRUTH[1])])
    assert session.step(rolling(1)[0], [Prompt(1, mask=np.zeros(SIZE))]).instances == ()


def test_a_pixel_has_one_owner_while_balls_cross(session):
    for index in range(12):
        pixels, truth = draw({1: (110 + 9 * index, 84), 2: (210 - 9 * index, 100)})
        found = masks_in(session.step(pixels, [] if index else [Prompt(i, mask=m) for i, m in truth.items()]))
        assert not (found[1] & found[2]).area
    assert agree(found, truth)


def test_a_lost_object_is_absent_and_is_found_elsewhere(session):
    session.step(draw({1: (50, 50), 2: (150, 130)})[0], [Prompt(1, mask=draw({1: (50, 50)})[1][1])])
    for _ in range(3):
        assert session.step(draw({2: (150, 130)})[0]).instances == ()
    pixels, truth = draw({1: (280, 120), 2: (150, 130)})
    frames = [session.step(pixels) for _ in range(3)]
    assert agree(masks_in(frames[-1]), {1: truth[1]})


def test_a_reused_buffer_does_not_change_the_result(session):
    buffer = rolling(0)[0]
    session.step(buffer)
    buffer[:] = 0
    assert agree(masks_in(session.prompt(Prompt(1, box=TRUTH[1].box))), {1: TRUTH[1]})


@pytest.mark.parametrize(
    ("pixels", "prompt", "message"),
    [
        (None, Prompt(2, points=[(320, 5)]), "outside the 320x180 frame"),
        (None, Prompt(2, mask=np.ones((9, 9))), "the mask is 9x9 pixels"),
        (None, Prompt(2, negative_points=[(5, 5)]), "does not show it"),
        (None, Prompt(2, frame=9, points=[(5, 5)]), "was given at frame 1"),
        (np.zeros((90, 90, 3), np.uint8), None, "is 90x90 pixels"),
        (np.zeros(SIZE, np.uint8), None, "uint8 RGB"),
    ],
)
def test_a_refusal_leaves_the_session_as_it_was(session, pixels, prompt, message):
    session.step(rolling(0)[0], [Prompt(1, mask=TRUTH[1])])
    with pytest.raises(MasktrailError, match=message):
        session.step(rolling(1)[0] if pixels is None else pixels, [prompt] if prompt else [])
    frame = session.step(rolling(1)[0])
    assert frame.index == 1
    assert agree(masks_in(frame), {1: rolling(1)[1][1]})


@pytest.mark.parametrize("size", [(1, 1), (3, 400), (17, 5)])
def test_tiny_frames_are_followed(session, size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    assert masks_in(session.step(pixels, [Prompt(1, points=[(0, 0)])]))[1].area
    assert session.step(pixels).size == size


@pytest.mark.parametrize("followed", [1, 3])
def test_twins_that_cross_keep_their_identities(session, followed):
    for picture, truth in draw_scene(seed=2):
        prompts = [] if picture.index else [Prompt(item.id, box=item.box) for item in truth.instances]
        frame = session.step(picture, prompts[:followed])
    assert agree(masks_in(frame), {id_: mask for id_, mask in masks_in(truth).items() if id_ <= followed})


def test_a_lost_object_does_not_keep_a_newcomer_that_the_user_names(session):
    pixels, truth = draw({1: (60, 90)})
    session.step(pixels, [Prompt(1, mask=truth[1])])
    session.step(draw({})[0])
    assert masks_in(session.step(pixels)).keys() == {1}
    inner = truth[1].to_array() & (np.arange(SIZE[1]) > truth[1].box[0] + 4)
    assert masks_in(session.step(pixels, [Prompt(2, mask=inner)])).keys() == {2}
    for _ in range(3):
        assert masks_in(session.step(pixels)).keys() == {2}
