import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from formats.labelled import RING, image_folder, street
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from masktrail.core import MasktrailError
from masktrail.formats import read, summarise, write

pytestmark = pytest.mark.filterwarnings("ignore::masktrail.core.MasktrailWarning")

ROW = "1,1,5,5,9,9,1,-1,-1,-1\n"
MOTS = f"0 1001 1 40 60 {RING.to_rle()['counts']}\n"
IMAGE = {"id": 1, "file_name": "a.jpg", "height": 40, "width": 60}
VIDEO = {"id": 1, "length": 2, "height": 40, "width": 60, "file_names": ["v/0.jpg", "v/1.jpg"]}


def coco(**changes):
    entry = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 2, 2]} | changes
    return json.dumps({"images": [IMAGE], "categories": [{"id": 1, "name": "car"}], "annotations": [entry]})


def youtube_vis(*masks):
    entry = {"video_id": 1, "category_id": 1, "segmentations": masks}
    return json.dumps({"videos": [VIDEO], "categories": [{"id": 1, "name": "car"}], "annotations": [entry]})


RESULT = {"video_id": 1, "category_id": 1, "segmentations": [RING.to_rle()]}
CASES = [
    ("a.txt", ROW + "2,1,5,five,9,9,1,-1,-1,-1", "line 2: 'five' in column 4 is not a number"),
    ("a.txt", "#REF!" + ROW[1:] + ROW, "line 1: '#REF!' in column 1 is not a number"),
    ("a.txt", ROW + "2,1,5,5", "line 2: a line has 10 numbers, not 4"),
    ("a.txt", ROW + "2,1,5,nan,9,9,1,-1,-1,-1", "line 2: a number is not finite"),
    ("a.txt", ROW + "2,1,5,5,-9,9,1,-1,-1,-1", "line 2: a box cannot be -9 wide"),
    ("a.txt", ROW + '2,1,"1,234",5,9,9,1,-1,-1,-1', "line 2: 1,234 could be a fraction or thousands"),
    ("a.txt", ROW * 2, "line 2: this id is used twice in one frame"),
    ("a.txt", "0" + ROW[1:], "line 1: frame 0 is not between 1 and"),
    ("a.txt", "99999999999" + ROW[1:], "line 1: frame 99999999999 is not between 1 and"),
    ("a.txt", "frame,id,x1,y1,x2,y2\n1,1,5,5,9,9", "line 1: boxes need a width and height, not x2"),
    ("a.txt", MOTS + "1" + MOTS[1:].replace("40 60", "41 60"), "line 2: this mask is 60x41 pixels"),
    ("a.txt", MOTS + "1" + MOTS[1:-4], "line 2: the run lengths do not fill"),
    ("a.jsonl", '{"frame": 0, "instances": []}\n{"frame": 1, "inst', "line 2: not JSON at column"),
    (
        "a.jsonl",
        '{"frame": 1, "instances": []}\n{"frame": 0, "instances": []}',
        "line 2: frame 0 comes after",
    ),
    ("a.jsonl", '{"frame": 0, "instances": [{"box": [1, 1, 2, 2]}]}', "line 1: 'id' is missing"),
    ("a.json", coco()[:-9], "line 1 column"),
    ("a.json", coco(image_id=2), "annotation 1: there is no image with the id 2"),
    ("a.json", coco(category_id=2), "annotation 1: class 2 is not one of"),
    ("a.json", coco(bbox=[1, 2, 3]), "annotation 1: a box has 4 numbers, not 3"),
    ("a.json", coco(segmentation=[[0, 0, 0, 9, 1e9, 9]]), "annotation 1: a polygon is not"),
    ("a.json", youtube_vis(RING.to_rle()), "annotation 1: it has 1 frames, but video v has 2"),
    ("a.json", youtube_vis(None, {"size": [4, 6], "counts": [24]}), "annotation 1, frame 1: a mask is 6x4"),
    ("a.json", json.dumps([RESULT | {"score": 0.5}, RESULT]), "result 2: 'score' is missing"),
    ("a.json", '{"shapes": [], "imageHeight": 99999, "imageWidth": 9}', "a frame's sides are from 1 to"),
    ("a.xml", "<annotations>\n<track></annotations>", "mismatched tag: line 2"),
    (
        "a.xml",
        '<annotations><track id="4" label="a"><box frame="2"/></track></annotations>',
        "track 4, frame 2",
    ),
    ("a.yaml", "names: [a]\ntrain: gone", "its train images, gone, do not exist"),
    ("a.yaml", "names: [a", "line 1"),
    ("a.zip", "", "unpack it"),
]


@pytest.mark.parametrize(("name", "text", "message"), CASES, ids=[case[2] for case in CASES])
def test_one_line_names_the_file_and_the_place(cli, tmp_path, name, text, message):
    (file := tmp_path / name).write_text(text)
    result = cli("convert", file, "--to", "jsonl", "-o", tmp_path / "new" / "out.jsonl")
    assert result.code == 1
    assert re.fullmatch(rf"error: {re.escape(str(file))}.*{re.escape(message)}.*\n", result.err)
    assert list(tmp_path.iterdir()) == [file]


def test_yolo_in_pixels_is_refused(tmp_path):
    (image_folder(tmp_path / "set", 1) / "00000.txt").write_text("0 30 20 10 10")
    with pytest.raises(MasktrailError, match=r"00000\.txt, line 1: .* fractions from 0 to 1, not pixels"):
        summarise(read(tmp_path / "set"))


def test_a_mask_of_another_size_is_named(tmp_path):
    Image.new("L", (9, 9)).save(write(street(), "davis", tmp_path / "masks") / "00002.png")
    with pytest.raises(MasktrailError, match=r"00002\.png is 9x9 pixels, but 00000\.png is 60x40"):
        summarise(read(tmp_path / "masks"))


@pytest.mark.parametrize(
    ("count", "size", "message"), [(3, (40, 60), "labels frame 3, which"), (4, (20, 30), "60x40 pixels, but")]
)
def test_footage_must_fit_its_labels(tmp_path, count, size, message):
    labels = write(street(), "jsonl", tmp_path / "a.jsonl")
    with pytest.raises(MasktrailError, match=message):
        summarise(read(labels, media=image_folder(tmp_path / "frames", count, size)))


JUNK = [
    "",
    "-1",
    "0",
    "0.5",
    "1e999",
    "NaN",
    "null",
    "true",
    "[]",
    "{}",
    '"x"',
    '""',
    "[[1]]",
    "9" * 30,
    "\0",
]
TEXT_FORMATS = ["jsonl", "coco", "youtube-vis", "youtube-vis-results", "youtube-vos", "labelme", "cvat"]


@pytest.fixture(scope="module", params=[*TEXT_FORMATS, "mot", "mots", "yolo"])
def sample(request, tmp_path_factory):
    return write(street(), request.param, tmp_path_factory.mktemp("sample") / "out")


@settings(max_examples=60)
@given(st.data())
def test_a_damaged_value_is_read_or_explained(sample, data):
    with TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(sample, Path(scratch, "copy")))
        texts = [
            file for file in sorted(folder.rglob("?*.*")) if file.suffix != ".png" and file.stat().st_size
        ]
        text = (file := data.draw(st.sampled_from(texts))).read_text()
        start, stop = data.draw(
            st.sampled_from([m.span() for m in re.finditer(r'"[^"]*"|\[[^\[\]]*]|[\w.]+', text)])
        )
        file.write_text(text[:start] + data.draw(st.sampled_from(JUNK)) + text[stop:])
        with suppress(MasktrailError):
            for frame in (frame for clip in read(folder) for frame in clip.frames):
                assert len({item.id for item in frame.instances}) == len(frame.instances)
                assert all(item.mask is None or item.mask.size == frame.size for item in frame.instances)
