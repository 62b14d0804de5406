import csv
import json
import zipfile
from dataclasses import replace
from xml.etree.ElementTree import parse

import numpy as np
import pytest
from formats.labelled import PAIR, RING, block, clip_of, contents, heard, image_folder, shown, street
from PIL import Image

from masktrail.core import Instance, MasktrailError
from masktrail.formats import READABLE, WRITABLE, path_in_run, read, write, write_into_run
from masktrail.video import open_video, read_image, write_video

pytestmark = pytest.mark.filterwarnings("ignore::masktrail.core.MasktrailWarning")


@pytest.fixture
def filmed(tmp_path):
    write_video(tmp_path / "street.mp4", open_video(image_folder(tmp_path / "frames")).pictures())
    return street(media=tmp_path / "street.mp4")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def specks(count, first=1):
    return clip_of([shown(first + n, block(n % 60, n // 60, n % 60 + 1, n // 60 + 1)) for n in range(count)])


@pytest.mark.parametrize("format", sorted(set(WRITABLE) - {"run"}))
def test_every_format_goes_into_a_run_and_replaces_itself(format, filmed, tmp_path):
    [clip] = read(run := write(filmed, "run", tmp_path / "run"))
    write_into_run(clip, format, run)
    shorter = replace(clip, frames=list(clip.frames)[:1])
    assert write_into_run(shorter, format, run) == path_in_run(format, run)
    assert path_in_run(format, run).exists()
    assert not list(run.rglob("00002.*"))


def test_jsonl_has_a_line_for_every_frame(tmp_path):
    lines = write(street(), "jsonl", tmp_path / "tracks.jsonl").read_text().splitlines()
    first = {"id": 1, "label": "car", "score": 1, "box": [5, 5, 25, 25], "mask": RING.to_rle()}
    assert len(lines) == 4
    assert [json.loads(line) for line in lines[:2]] == [
        {"frame": 0, "time": None, "instances": [first]},
        {"frame": 1, "time": None, "instances": []},
    ]


def test_davis_is_palette_pngs_and_nothing_else(tmp_path):
    folder = write(street(), "davis", tmp_path / "masks")
    assert sorted(path.name for path in folder.iterdir()) == [f"0000{index}.png" for index in range(4)]
    with Image.open(folder / "00002.png") as image:
        assert (image.mode, image.getpalette()[3:6]) == ("P", [128, 0, 0])
        assert np.array_equal(image, RING.to_array() + 3 * PAIR.to_array())


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("davis", "a/00000.png"),
        ("youtube-vos", "Annotations/a/00000.png"),
        ("youtube-vis-results", "results.json"),
    ],
)
def test_a_zip_has_the_layout_that_the_server_takes(format, name, tmp_path):
    with zipfile.ZipFile(write([street(name="a"), street(name="b")], format, tmp_path / "up.zip")) as archive:
        assert name in archive.namelist()


def test_large_ids_are_renumbered_aloud_and_never_wrap(tmp_path):
    with heard() as warnings:
        back = read(write(specks(254, first=200), "davis", tmp_path / "fits"))
    assert contents(back, "id", "mask") == contents([specks(254)], "id", "mask")
    assert "renumbered" in warnings[0]
    with pytest.raises(MasktrailError, match="has 300 objects, and a palette PNG holds 254"):
        write(specks(300), "davis", tmp_path / "too-many")
    with pytest.raises(MasktrailError, match="more than 999 objects"):
        write(specks(1200), "mots", tmp_path / "too-many")
    assert not (tmp_path / "too-many").exists()


@pytest.mark.parametrize("format", ["davis", "mots"])
def test_a_shared_pixel_goes_to_the_higher_score(format, tmp_path):
    low, high = block(0, 0, 20, 20), block(10, 10, 40, 40)
    with heard() as warnings:
        back = read(write(clip_of([shown(1, low, score=0.5), shown(2, high)]), format, tmp_path / "out"))
    assert contents(back, "mask") == [[(low - high,), (high,)]]
    assert "masks overlap" in warnings[0]


@pytest.mark.parametrize(
    ("format", "words"),
    [
        ("yolo", "holes or separate parts"),
        ("labelme", "holes or separate parts"),
        ("cvat", "holes or separate parts"),
        ("yolo", "cannot hold them: track ids"),
        ("mot", "cannot hold them: masks, class names"),
        ("davis", "cannot hold them: class names"),
    ],
)
def test_what_a_format_cannot_hold_is_told_once(format, words, tmp_path):
    with heard() as warnings:
        write([street(name="a"), street(name="b")], format, tmp_path / "out")
    assert sum(words in warning for warning in warnings) == 1


def test_boxes_do_not_pass_for_masks(tmp_path):
    with pytest.raises(
        MasktrailError, match=r"davis holds only masks, and object 4 in frame 0 .* only a box"
    ):
        write(clip_of([Instance(4, (1, 1, 5, 5))]), "davis", tmp_path / "out")


def test_mots_numbers_a_class_alike_in_every_file(tmp_path):
    clips = [clip_of([shown(1, RING, "van")], name="a"), clip_of([shown(1, RING, "bus")], name="b")]
    assert contents(read(write(clips, "mots", tmp_path / "out")), "id") == [[(4001,)], [(3001,)]]


def test_csv_has_times_centres_and_areas_and_no_formulas(filmed, tmp_path):
    clip = clip_of([], [shown(1, RING, "=SUM(A1)")], name="@home", media=filmed.media)
    with write(clip, "csv", tmp_path / "a.csv").open(newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["video"], row["class"]) == ("'@home", "'=SUM(A1)")
    numbers = [float(row[key]) for key in ("frame", "time", "x0", "y1", "centre_x", "area")]
    assert numbers == pytest.approx([1, 1 / 24, 5, 25, 15, 300], abs=1e-4)


def test_cvat_keeps_markup_as_text_and_closes_its_tracks(tmp_path):
    clip = clip_of([shown(1, RING, "<b>\x07")], [], [shown(1, RING, "<b>\x07")])
    [track] = parse(write(clip, "cvat", tmp_path / "a.xml")).iter("track")
    assert track.get("label") == "<b> "
    assert [(shape.get("frame"), shape.get("outside")) for shape in track] == [
        ("0", "0"),
        ("1", "1"),
        ("2", "0"),
    ]


def test_cutouts_hold_the_object_and_none_of_its_surroundings(tmp_path):
    images = image_folder(tmp_path / "frames")
    out = write(clip_of([shown(1, RING, "../../up")], media=images), "cutouts", tmp_path / "a" / "out")
    [file] = (tmp_path / "a").rglob("*.png")
    pixels, inside = np.asarray(Image.open(file)), RING.crop()[..., None]
    assert file.parent.parent == out
    assert np.array_equal(pixels[..., 3:], inside * 255)
    assert np.array_equal(pixels[..., :3], read_image(images / "00000.jpg")[5:25, 5:25] * inside)


@pytest.mark.parametrize("format", ["davis", "yolo", "coco", "labelme", "mot", "run"])
def test_files_that_we_did_not_write_are_never_removed(format, filmed, tmp_path):
    out = write(filmed, format, tmp_path / "out")
    with pytest.raises(MasktrailError, match="pass --overwrite"):
        write(filmed, format, out)
    write(filmed, format, out, overwrite=True)
    Image.new("L", (4, 4)).save(out / "mine.png")
    before = snapshot(tmp_path)
    with pytest.raises(MasktrailError, match=r"mine\.png would be lost"):
        write(filmed, format, out, overwrite=True)
    assert snapshot(tmp_path) == before


def test_an_output_never_replaces_its_input(filmed, tmp_path):
    labels = write(filmed, "jsonl", tmp_path / "street.jsonl")
    for format, path in ("coco", labels), ("overlay", filmed.media), ("davis", tmp_path):
        with pytest.raises(MasktrailError, match="the input"):
            write(read(labels), format, path, overwrite=True)


def test_a_failure_leaves_the_earlier_output(tmp_path):
    out = write(street(), "davis", tmp_path / "out")
    before = snapshot(tmp_path)
    with pytest.raises(MasktrailError, match="only a box"):
        write(clip_of([shown(1, PAIR)], [Instance(1, (1, 1, 5, 5))]), "davis", out, overwrite=True)
    assert snapshot(tmp_path) == before


def test_convert_and_info(cli, filmed, tmp_path):
    labels = write(filmed, "mots", tmp_path / "labels.txt")
    done = cli(
        "convert", labels, "--from", "mots", "--to", "YOLO", "--video", filmed.media, "-o", tmp_path / "y"
    )
    assert (done.code, done.out) == (0, f"wrote 1 video as yolo to {tmp_path / 'y'}\n")
    table = cli("info", tmp_path / "y").out
    assert "yolo, 4 images, 4 instances" in table
    assert ["car", "2", "2", "2", "0", "0", "2", "0", "0"] in [line.split() for line in table.splitlines()]
    facts = json.loads(cli("info", labels, "--json").out)
    assert (facts["videos"], facts["frames"], facts["frame_sizes"]) == (1, 4, {"60x40": 4})
    assert (facts["total"]["objects"], facts["classes"]["pedestrian"]["instances"]) == (2, 2)


def test_help_lists_every_format(cli):
    assert {*READABLE, *WRITABLE} <= set(cli("convert", "--help").out.replace(",", " ").split())
