"""Files as other tools and people write them."""

import base64
import io
import json

import pytest
from formats.labelled import PAIR, RING, SIZE, block, clip_of, contents, heard, image_folder, shown, street
from PIL import Image

from masktrail.core import MasktrailError
from masktrail.formats import labels_for, read, write
from masktrail.formats.reading import recognise_and_read
from masktrail.video import open_video

pytestmark = pytest.mark.filterwarnings("ignore::masktrail.core.MasktrailWarning")


def save(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return file


MOT = "1,7,11.5,21,30,40,1,-1,-1,-1\n3,7,13,21,30,40,1,-1,-1,-1\n"
HABITS = {
    "clean": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "spaces": lambda text: text.replace(",", " , "),
    "only spaces": lambda text: text.replace(",", " "),
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "heading": lambda text: "Frame,ID,Left,Top,Width,Height,Conf,X,Y,Z\n" + text,
    "quotes": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.split()),
    "trailing commas": lambda text: text.replace("\n", ",\n") + ",,,\n",
    "out of order": lambda text: "\n".join(text.split()[::-1]),
}


@pytest.mark.parametrize("habit", HABITS)
def test_mot_reads_alike_however_it_was_saved(habit, tmp_path):
    save(tmp_path / "WALK.TXT", HABITS[habit](MOT))
    assert contents(read(tmp_path), "id", "box") == [[(7, (10.5, 20, 40.5, 60))], [], [(7, (12, 20, 42, 60))]]


def test_mot17_has_classes_flags_and_a_length(tmp_path):
    save(tmp_path / "MOT17-02/gt/gt.txt", "1,1,1,1,5,5,1,1,0.9\n1,2,9,9,5,5,0,7,1\n")
    save(
        tmp_path / "MOT17-02/seqinfo.ini", "\ufeff[Sequence]\r\nseqLength=2\r\nimWidth=60\r\nimHeight=40\r\n"
    )
    [clip] = read(tmp_path)
    assert (clip.name, clip.open_ended, [frame.size for frame in clip.frames]) == (
        "MOT17-02",
        False,
        [SIZE] * 2,
    )
    assert contents([clip], "label", "crowd") == [[("pedestrian", False), ("static person", True)], []]


def test_ids_from_zero_go_up_and_detections_get_their_own(tmp_path):
    rows = (
        "1,0,1,1,5,5,.9,-1,-1,-1\n1,1,1,1,5,5,.8,-1,-1,-1\n1,-1,1,1,5,5,.7,-1,-1,-1\n1,-1,1,1,5,5,.6,-1,-1,-1"
    )
    assert contents(read(save(tmp_path / "a.txt", rows)), "id", "score") == [
        [(1, 0.9), (2, 0.8), (3, 0.7), (4, 0.6)]
    ]


def test_visdrone_mot_finds_its_frames(tmp_path):
    save(
        tmp_path / "annotations/uav1.txt", "1,3,10,5,8,9,1,4,0,1\n1,0,0,0,5,5,0,0,0,0\n1,0,6,6,5,5,0,0,0,0\n"
    )
    images = image_folder(tmp_path / "sequences/uav1", 2)
    [clip] = read(tmp_path)
    assert clip.media == images
    assert contents([clip], "label", "crowd") == [[("car", False), *[("ignored region", True)] * 2], []]
    assert contents([clip], "id", "box")[0][0] == (3, (10, 5, 18, 14))


def test_ten_columns_that_could_be_either_need_from(tmp_path):
    file = save(tmp_path / "a.txt", "1,3,10,5,8,9,0.5,4,-1,-1\n")
    with pytest.raises(MasktrailError, match="mot or visdrone-mot; say which with --from"):
        read(file)
    assert contents(read(file, "VisDrone_MOT"), "label", "score") == [[("car", 0.5)]]


def test_a_single_target_may_be_absent(tmp_path):
    file = save(tmp_path / "bird.txt", "1,2,3,4\nNaN,NaN,NaN,NaN\n0,0,0,0\n5,6,7,8\n")
    assert contents(read(file), "box") == [[((1, 2, 4, 6),)], [], [], [((5, 6, 12, 14),)]]


def test_mots_challenge_counts_frames_from_one(tmp_path):
    line = f"1 2001 2 40 60 {RING.to_rle()['counts']}\n"
    assert contents(read(save(tmp_path / "MOTS20-02.txt", line)), "id", "mask") == [[(2001, RING)]]
    assert contents(read(save(tmp_path / "0002.txt", line)), "id", "mask") == [[], [(2001, RING)]]


def test_roboflow_yolo(tmp_path):
    image_folder(tmp_path / "train/images", 2)
    image_folder(tmp_path / "valid/images", 1)
    save(
        tmp_path / "data.yaml",
        "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: [no, 7]",
    )
    save(tmp_path / "train/labels/00000.txt", "1 0.5 0.5 0.5 0.25\r\n\r\n")
    save(tmp_path / "valid/labels/00000.txt", "0 0 0 0.5 0 0.5 0.5 0 0.5 0.25")
    clips = read(tmp_path)
    assert [clip.name for clip in clips] == ["train/00000", "00001", "val/00000"]
    assert contents(clips, "label", "box", "mask", "score") == [
        [("7", (15, 15, 45, 25), None, 1)],
        [],
        [("no", (0, 0, 30, 20), block(0, 0, 30, 20), 0.25)],
    ]


def test_yolo_predictions_borrow_sizes_and_names_from_the_truth(tmp_path):
    truth = read(write(street(media=image_folder(tmp_path / "frames")), "yolo", tmp_path / "truth"))
    save(tmp_path / "found/00002.txt", "1 0.5 0.5 0.5 0.25 0.75")
    found = sorted(read(tmp_path / "found", like=truth), key=lambda clip: clip.name)
    assert contents(found, "label", "box", "score") == [[], [], [("pedestrian", (15, 15, 45, 25), 0.75)], []]


def labelme(*shapes):
    keys = "shape_type", "label", "group_id", "points", "mask"
    return {"imageHeight": 40, "imageWidth": 60, "shapes": [dict(zip(keys, s, strict=False)) for s in shapes]}


def square(x0, y0, x1, y1):
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


def test_labelme_groups_are_tracks(tmp_path):
    Image.fromarray(RING.crop()).save(png := io.BytesIO(), "PNG")
    first = labelme(
        ("polygon", "car", 0, square(30, 2, 36, 9)),
        ("polygon", " Car", 0, square(45, 20, 60, 40)),
        ("rectangle", "dog", 0, [[9, 8], [1, 2]]),
        ("point", "nose", 0, [[3, 3]]),
    )
    ring = "mask", "car", 0, [[5, 5], [24, 24]], base64.b64encode(png.getvalue()).decode()
    save(tmp_path / "frame_2.json", first)
    save(tmp_path / "frame_10.json", labelme(ring, ("rectangle", "cat", None, square(1, 2, 3, 4))))
    with heard() as warnings:
        [clip] = read(tmp_path)
    assert [frame.index for frame in clip.frames] == [2, 10]
    assert contents([clip], "id", "label", "box", "mask") == [
        [(1, "car", PAIR.box, PAIR), (2, "dog", (1, 2, 9, 8), None)],
        [(1, "car", RING.box, RING), (3, "cat", (1, 2, 3, 4), None)],
    ]
    assert warnings == [f"{tmp_path}: shapes without area are left out: 1 point"]


CVAT = """<annotations><meta><job><size>4</size></job>
<original_size><width>60</width><height>40</height></original_size></meta>
<track id="0" label="a &amp; b" source="auto">
  <box frame="0" outside="0" xtl="0" ytl="0" xbr="4" ybr="4"/>
  <box frame="2" outside="0" xtl="10" ytl="0" xbr="14" ybr="4"/>
  <box frame="3" outside="1" xtl="10" ytl="0" xbr="14" ybr="4"/>
</track>
<track id="1" label="ell">
  <mask frame="3" outside="0" rle="0, 4, 2" left="7" top="8" width="3" height="2"/>
</track>
</annotations>"""


def test_cvat_keyframes_are_filled_in_and_masks_go_by_rows(tmp_path):
    clips = read(save(tmp_path / "annotations.xml", CVAT))
    assert contents(clips, "id", "label", "box", "mask", "model_labelled") == [
        *([(1, "a & b", (x, 0, x + 4, 4), None, True)] for x in (0, 5, 10)),
        [(2, "ell", (7, 8, 10, 10), block(7, 8, 10, 9) | block(7, 9, 8, 10), False)],
    ]


def test_youtube_vos_lists_the_frames_of_late_objects(tmp_path):
    [clip] = read(write(street(), "youtube-vos", tmp_path / "valid"))
    assert clip.object_frames == {1: {0, 2}, 3: {2, 3}}


def test_results_take_their_ids_from_the_truth_both_ways(tmp_path):
    table = {5: "pedestrian", 9: "car"}
    videos = [street(name=name, number=number, categories=table) for name, number in (("a", 40), ("b", 41))]
    truth = read(write(videos, "youtube-vis", tmp_path / "truth.json"))
    found = read(write(street(name="b"), "jsonl", tmp_path / "b.jsonl"), like=truth)
    results = json.loads(write(found, "youtube-vis-results", tmp_path / "results.json").read_text())
    assert [(entry["video_id"], entry["category_id"]) for entry in results] == [(41, 9), (41, 5)]
    bare = [{key: value for key, value in entry.items() if "name" not in key} for entry in results]
    back = read(save(tmp_path / "bare.json", bare), like=truth)
    assert contents(back, "label", "mask") == [[]] * 4 + contents([street()], "label", "mask")


def test_labels_cannot_point_outside_their_folder(tmp_path):
    [secret] = image_folder(tmp_path / "private", 1).iterdir()
    names = str(secret), "../private/00000.jpg"
    images = [{"id": id, "file_name": name, "height": 40, "width": 60} for id, name in enumerate(names)]
    clips = read(save(tmp_path / "set/coco.json", {"images": images, "categories": []}))
    assert [clip.media for clip in clips] == [None, None]


def test_prompts_are_the_labels_of_the_named_video(tmp_path):
    video = open_video(image_folder(tmp_path / "west"))
    source = write([clip_of([shown(9, PAIR)], name="east"), street(name="west")], "coco", tmp_path / "a.json")
    assert contents([labels_for(source, video)], "id") == contents([street()], "id")
    with pytest.raises(MasktrailError, match="none of them is named north"):
        labels_for(source, open_video(image_folder(tmp_path / "north")))


def test_prompts_from_stills_go_to_the_frame_they_name(tmp_path):
    video = open_video(image_folder(tmp_path / "frames"))
    for stem in "00002", "00003":
        save(tmp_path / f"boxes/{stem}.txt", "0 0.5 0.5 0.5 0.25")
    with heard() as warnings:
        [frame] = labels_for(tmp_path / "boxes", video).frames
    assert (frame.index, frame.instances[0].box) == (2, (15, 15, 45, 25))
    assert "only 00002 is used" in warnings[0]
    [lone] = labels_for(save(tmp_path / "lone/any.txt", "0 0.5 0.5 0.5 0.25"), video).frames
    assert (lone.index, lone.instances) == (0, frame.instances)


@pytest.mark.parametrize(
    ("source", "format", "clips", "instances"),
    [
        ("aerial-cars", "yolo", 114, 3425),
        ("coco-100", "coco", 100, 852),
        ("davis/ImageSets/2016/val.txt", "davis", 5, 320),
        ("drone-targets", "sot", 4, 579),
        ("kitti-mots-masks", "mots", 8, 15116),
        ("oracles/mot/gt", "mot", 4, 5981),
        ("pets09", "mot", 1, 2396),
        ("schoolgirls", "davis", 1, 560),
        ("visdrone-stills", "visdrone-det", 22, 1230),
    ],
)
def test_real_sets_are_recognised(data, source, format, clips, instances):
    found, read_clips = recognise_and_read(data / source, None, None, None)
    assert (found, len(read_clips), sum(map(len, contents(read_clips)))) == (format, clips, instances)
