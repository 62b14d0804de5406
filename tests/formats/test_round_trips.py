from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from formats.labelled import RING, clip_of, contents, heard, image_folder, shown, street
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from masktrail.core import Instance, Mask
from masktrail.formats import read, write

pytestmark = pytest.mark.filterwarnings("ignore::masktrail.core.MasktrailWarning")

KEPT = {
    "jsonl": "id mask box label score model_labelled",
    "run": "id mask box label score model_labelled",
    "coco": "id mask box label score model_labelled",
    "youtube-vis": "id mask box label score model_labelled",
    "youtube-vis-results": "id mask box label score model_labelled",
    "labelme": "id mask box label score model_labelled",
    "cvat": "id mask box label score model_labelled",
    "youtube-vos": "id mask box label model_labelled",
    "davis": "id mask box model_labelled",
    "mots": "mask box",
    "yolo": "mask box label",
    "mot": "id box score",
}
awkward = st.sampled_from(
    ["=SUM(A1)", "<b>&amp;", "no", "1.10", "a: b # c", 'say "hi", twice', "../up", "Öl 車"]
)
labels = awkward | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=5)


@st.composite
def videos(draw):
    """Speckled masks that do not overlap, for objects that come and go."""
    shape = draw(st.tuples(st.integers(1, 4), st.integers(1, 9), st.integers(1, 9)))
    owners = draw(arrays(np.uint8, shape, elements=st.integers(0, 3), fill=st.nothing()))
    owners[-1, 0, 0] = 1
    ids = sorted(draw(st.sets(st.integers(1, 254), min_size=3, max_size=3)))
    names = draw(st.lists(labels, min_size=3, max_size=3, unique_by=str.casefold))
    objects = [(id, name, draw(st.booleans())) for id, name in zip(ids, names, strict=True)]
    scores = st.sampled_from([1.0, 0.5, 0.03125])
    frames = [
        [
            shown(id, Mask.from_array(image == owner), label, score=draw(scores), model_labelled=drawn)
            for owner, (id, label, drawn) in enumerate(objects, 1)
            if (image == owner).any()
        ]
        for image in owners
    ]
    return clip_of(*frames, size=shape[1:])


def unordered(clips, fields):
    return [set(frame) for frame in contents(clips, *fields.split())]


@pytest.mark.parametrize("format", KEPT)
@settings(max_examples=25)
@given(videos())
def test_a_video_comes_back_as_it_went(format, clip):
    with TemporaryDirectory() as folder:
        back = read(write(clip, format, Path(folder, "out")))
        assert unordered(back, KEPT[format]) == unordered([clip], KEPT[format])


corners = st.tuples(st.integers(0, 400), st.integers(0, 300), st.integers(1, 190), st.integers(1, 90))


@pytest.mark.parametrize("format", ["jsonl", "run", "coco", "youtube-vis", "labelme", "cvat", "mot", "yolo"])
@settings(max_examples=15)
@given(st.lists(corners, min_size=1, max_size=4))
def test_boxes_keep_their_fractions(format, tenths):
    boxes = [(x / 10, y / 10, (x + width) / 10, (y + height) / 10) for x, y, width, height in tenths]
    clip = clip_of([Instance(id, box) for id, box in enumerate(boxes, 1)])
    with TemporaryDirectory() as folder:
        [back] = contents(read(write(clip, format, Path(folder, "out"))), "box", "mask")
    assert np.array([box for box, _ in back]) == pytest.approx(np.array(boxes), abs=1e-4)
    assert not any(mask for _, mask in back)


@pytest.mark.parametrize("format", sorted(KEPT.keys() - {"yolo"}))
def test_several_videos_keep_their_names(format, tmp_path):
    back = read(write([street(name="east"), street(name="west")], format, tmp_path / "out"))
    assert [clip.name for clip in back] == ["east", "west"]
    assert unordered(back, KEPT[format]) == unordered([street()] * 2, KEPT[format])


@pytest.mark.parametrize("format", ["jsonl", "run", "coco", "yolo", "labelme", "cvat"])
def test_stills_stay_stills(format, tmp_path):
    images = sorted(image_folder(tmp_path / "images").iterdir())
    stills = [
        replace(clip_of(frame.instances), name=image.stem, media=image, still=True)
        for frame, image in zip(street().frames, images, strict=True)
    ]
    back = read(write(stills, format, tmp_path / "out"))
    assert [(clip.name, clip.still) for clip in back] == [(image.stem, True) for image in images]
    assert contents(back, "mask", "label") == contents(stills, "mask", "label")


@pytest.mark.parametrize("format", ["jsonl", "run", "coco", "youtube-vis", "labelme", "davis"])
def test_frames_keep_their_numbers(format, tmp_path):
    frames = [replace(frame, index=10 + 5 * frame.index) for frame in street().frames]
    [back] = read(write(replace(street(), frames=frames), format, tmp_path / "out"))
    assert [frame.index for frame in back.frames] == [10, 15, 20, 25]


@pytest.mark.parametrize(
    "format", ["jsonl", "coco", "youtube-vis", "labelme", "cvat", "davis", "mots", "mot"]
)
def test_crowds_stay_crowds(format, tmp_path):
    back = read(write(clip_of([shown(1, RING, crowd=True)]), format, tmp_path / "out"))
    assert contents(back, "box", "crowd") == [[(RING.box, True)]]


@pytest.mark.parametrize("format", ["jsonl", "run", "coco", "youtube-vis"])
def test_a_format_that_holds_everything_warns_of_nothing(format, tmp_path):
    with heard() as warnings:
        write(street(media=image_folder(tmp_path / "images")), format, tmp_path / "out")
    assert warnings == []


@pytest.mark.parametrize(
    ("source", "format", "fields"),
    [
        ("schoolgirls", "cvat", "id mask"),
        ("coco-100", "yolo", "mask label"),
        ("kitti-mots-masks/0002.txt", "mots", "id mask label crowd"),
        ("oracles/vis/gt.json", "youtube-vis", "id mask box label crowd"),
    ],
)
def test_real_labels_come_back(data, source, format, fields, tmp_path):
    clips = [
        clip
        for clip in read(data / source)
        if format != "yolo" or (True,) not in contents([clip], "crowd")[0]
    ]
    back = {clip.name: clip for clip in read(write(clips, format, tmp_path / "out"))}
    assert contents([back[clip.name] for clip in clips], *fields.split()) == contents(clips, *fields.split())
