import cv2
import numpy as np
import pytest
from detect.blobs import BLUE, RED, WALL, Blobs, film, ground, scene

from masktrail.core import MasktrailError
from masktrail.detect import DetectSession
from masktrail.detect.classes import choose_classes


def track(frames, model=None, fps=10, **options):
    session = DetectSession(model=model or Blobs(), **options)
    return [session.step(picture) for picture in film(frames, fps)]


def ids(frames):
    return {item.id for frame in frames for item in frame.instances}


def test_a_single_picture_reports_its_detections():
    [frame] = track([scene([(RED, 10, 20), (BLUE, 100, 50)])])
    assert [
        (item.id, item.label, item.box, item.mask.area, item.model_labelled) for item in frame.instances
    ] == [
        (1, "car", (10, 20, 30, 50), 600, True),
        (2, "person", (100, 50, 120, 80), 600, True),
    ]


def test_the_detector_rests_while_patches_carry_the_objects():
    model = Blobs()
    frames = track([scene([(RED, 10 + 3 * t, 20 + t)]) for t in range(30)], model, fps=30)
    assert model.calls == 5
    for t, frame in enumerate(frames):
        [item] = frame.instances
        assert (item.id, item.mask.box) == (1, (10 + 3 * t, 20 + t, 30 + 3 * t, 50 + t))


def test_the_detector_runs_at_once_when_a_patch_is_lost():
    model = Blobs()
    track([scene([(RED, 10, 20)])] * 14 + [scene([])], model, fps=30)
    assert model.calls == 4


def test_an_id_survives_two_seconds_behind_a_wall():
    frames = track([scene([(RED, 10 + 5 * t, 60), (WALL, 90, 40, 120, 70)]) for t in range(55)])
    assert not any(frame.instances for frame in frames[18:35])
    assert frames[-1].instances
    assert ids(frames) == {1}


@pytest.mark.parametrize("embeddings", [False, True])
def test_looks_tell_apart_two_that_meet_out_of_sight_and_turn_back(embeddings):
    steps = [*range(20), *range(20, 0, -1)]
    pixels = [scene([(RED, 50 + 5 * t, 60), (BLUE, 250 - 5 * t, 60), (WALL, 130, 40, 60, 70)]) for t in steps]
    frames = track(pixels, Blobs(lambda *_: (0.9, 0), embeddings), interval=0)
    assert [(item.id, item.box[0]) for item in frames[-1].instances] == [(1, 55), (2, 245)]


def test_look_alikes_keep_their_ids_while_the_camera_jerks():
    world = scene([(RED, 150 + 30 * place, 80, 12, 12) for place in range(4)], ground((180, 480)))
    offsets = [0, 0, 0, 20, 40, 20, 45, 25]
    frames = track([world[:, x : x + 320].copy() for x in offsets], interval=0)
    assert [(item.id, item.mask.box[0]) for item in frames[-1].instances] == [
        (1, 125),
        (2, 155),
        (3, 185),
        (4, 215),
    ]


@pytest.mark.parametrize(
    ("strong_calls", "frames_shown"),
    [pytest.param(0, 0, id="weak starts nothing"), pytest.param(3, 18, id="weak extends")],
)
def test_weak_detections(strong_calls, frames_shown):
    model = Blobs(lambda call, _: (0.9 if call < strong_calls else 0.3, 0))
    frames = track([scene([(RED, 10 + 3 * t, 20)]) for t in range(18)], model, interval=0)
    assert sum(len(frame.instances) for frame in frames) == frames_shown


def test_a_cut_ends_every_track():
    frames = track([scene([(RED, 50, 50)], ground(seed=t // 5)) for t in range(10)])
    assert (ids(frames[:5]), ids(frames[5:])) == ({1}, {2})


def test_stills_share_nothing():
    frames = track([scene([(RED, 50, 50)]), scene([(RED, 50, 50)])[:100]], stills=True)
    assert [(frame.size, ids([frame])) for frame in frames] == [((180, 320), {1}), ((100, 320), {2})]


def test_a_dropped_object_stays_away_and_a_corrected_class_stays():
    session, pixels = DetectSession(model=Blobs()), scene([(RED, 10, 20), (BLUE, 100, 50)])
    session.step(pixels)
    session.drop(1)
    session.correct(2, label="cyclist")
    frames = [session.step(pixels) for _ in range(20)]
    assert {(item.id, item.label) for frame in frames for item in frame.instances} == {(2, "cyclist")}
    with pytest.raises(MasktrailError, match="no object 7"):
        session.drop(7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_score": 0}, "least score"),
        ({"min_score": float("nan")}, "least score"),
        ({"tile": 8}, "a tile is 128"),
        ({"interval": -1}, "interval"),
        ({"classes": "car,tank"}, "unknown class 'tank'; the model knows car, person"),
        ({"classes": " , "}, "empty"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(MasktrailError, match=message):
        DetectSession(model=Blobs(), **options)


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 500, 3)])
def test_frames_of_any_shape(shape):
    assert len(track([np.full(shape, RED, np.uint8)] * 4)) == 4


@pytest.mark.parametrize(
    ("names", "places"),
    [
        (None, [1, 2, 3, 4, 5]),
        (" Person , CAR", [1, 2]),
        (["sedan", "motorbike"], [2, 3]),
        ("cars,buses,people", [1, 2, 5]),
        ("Traffic_Light,trafficlight", [4]),
    ],
)
def test_class_names_are_forgiving(names, places):
    assert choose_classes(["N/A", "person", "car", "motorcycle", "traffic light", "bus"], names) == places


def test_masks_and_boxes_turn_with_the_camera():
    world, model = scene([(RED, 130, 110, 60, 16)], ground((320, 320))), Blobs()
    pixels = [
        cv2.warpAffine(
            world, cv2.getRotationMatrix2D((160, 160), 5 * t, 1), (320, 320), borderMode=cv2.BORDER_REFLECT
        )
        for t in range(19)
    ]
    [item] = track(pixels, model, fps=30, interval=1)[-1].instances
    assert model.calls == 1
    assert item.box == pytest.approx(Blobs().find(pixels[-1]).boxes[0], abs=3)
    assert item.mask.iou(Blobs().find(pixels[-1]).masks[0]) > 0.8


def test_what_comes_in_where_another_left_is_new():
    places = [*range(250, 330, 8), *[400] * 4, *range(315, 260, -8)]
    frames = track([scene([(RED, x, 60)]) for x in places])
    assert (ids(frames[:10]), ids(frames[14:])) == ({1}, {2})


def test_a_parked_car_keeps_its_id_while_the_camera_looks_away():
    world = scene([(RED, 30, 60)], ground((180, 480)))
    offsets = [*[0] * 6, 20, 40, *[60] * 25, 40, 20, 0, 0, 0]
    frames = track([world[:, x : x + 320].copy() for x in offsets])
    assert frames[-1].instances and not frames[20].instances
    assert ids(frames) == {1}
