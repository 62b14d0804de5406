"""Runs that other commands made are edited, and edited runs go to other commands."""

import json
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from detect.blobs import Blobs
from edit.runs import fill, masks, truth
from follow import balls
from PIL import Image

from masktrail.core import MasktrailError, Span
from masktrail.detect import detect_to_run
from masktrail.edit import Editor, exporting
from masktrail.formats import read
from masktrail.results import Output
from masktrail.store import Run
from masktrail.train.data.sources import Sources, read_sources


def test_a_run_of_format_version_1_opens_whole_and_stays_one(tmp_path):
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database:
        database.executescript((Path(__file__).parents[1] / "store/version_1.sql").read_text())
    (tmp_path / "flight").mkdir()
    for name in "0abc":
        Image.new("RGB", (5, 4)).save(tmp_path / "flight" / f"{name}.jpg")
    with Run.open(tmp_path) as run:
        before = list(run.frames())
    with Editor(tmp_path / "flight", tmp_path) as editor:
        assert list(editor.run.frames()) == before
        assert editor.run.prompts(2)[7]["box"] == [1, 1, 3, 3]
        editor.merge([7, 8])
        editor.undo()
        assert editor.run._query("PRAGMA user_version") == [(1,)]
    with Run.open(tmp_path) as run:
        assert list(run.frames()) == before


def test_frames_added_to_a_detect_run_do_not_count_as_complete(frames, tmp_path):
    detect_to_run(frames, Output(tmp_path, ["jsonl"]), frames=Span(0, 3), model=Blobs(), interval=0)
    with Editor(None, tmp_path) as editor:
        editor.describe([1], label="van")
        assert editor.run.complete_regions is None
        assert list(exporting.outdated(editor.run)) == ["jsonl"]
        editor.paint(7, 1, [(92, 50)], 30)
        assert list(editor.run.complete_regions) == [0, 1, 2]
        assert '"van"' in editor.export("jsonl").read_text()
        assert not exporting.outdated(editor.run)
    with pytest.raises(MasktrailError, match="edited"):
        detect_to_run(frames, Output(tmp_path, resume=True), frames=Span(0, 3), model=Blobs(), interval=0)


def test_an_edited_run_converts_scores_and_trains(editor, cli, tmp_path):
    fill(editor, truth, range(4))
    own = editor.paint(1, None, [(5, 5)], 3, label="speck")
    editor.mark_complete(Span(1, 3))
    folder = editor.run.path.parent
    assert cli("convert", folder, "--to", "jsonl", "-o", tmp_path / "out.jsonl").code == 0
    [clip] = read(tmp_path / "out.jsonl")
    assert {item.id: item.model_labelled for item in list(clip.frames)[1].instances} == {
        1: True,
        2: True,
        own: False,
    }
    for index in editor.frames:
        balls.save_masks(tmp_path / "truth" / f"{index:05d}.png", truth(index))
    editor.delete([own])
    scored = cli(
        "eval", "mot", "--gt", tmp_path / "truth", "--pred", folder, "--json", tmp_path / "scores.json"
    )
    assert scored.code == 0, scored.err
    assert '"IDF1": 1.0' in json.dumps(json.loads((tmp_path / "scores.json").read_text()))
    command = shlex.split(exporting.training_command(editor.run))
    classes, [trained], _ = read_sources(Sources([command[command.index("--data") + 1]]), 0, pictures=True)
    assert (classes, list(trained.complete)) == (["ball"], [1, 2])


@pytest.mark.filterwarnings("ignore::masktrail.core.MasktrailWarning")
def test_every_format_is_exported_but_never_over_a_strangers_file(editor):
    fill(editor, truth, range(2))
    (theirs := editor.run.path.with_name("coco.json")).write_text("mine")
    with pytest.raises(MasktrailError, match="left alone"):
        editor.export("coco")
    assert theirs.read_text() == "mine"
    theirs.unlink()
    assert {format: editor.export(format) for format in exporting.FORMATS} == exporting.exported(editor.run)


def test_converted_stills_keep_their_images_and_the_others_can_be_labelled(tmp_path, cli):
    (images := tmp_path / "images").mkdir()
    for number, name in enumerate("abc", 1):
        Image.new("RGB", (20 * number, 10)).save(images / f"{name}.png")
    labels = {
        "images": [{"id": 1, "file_name": "b.png", "width": 40, "height": 10}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 4, 4]}],
    }
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    assert (
        cli(
            "convert", tmp_path / "labels.json", "--video", images, "--to", "run", "-o", tmp_path / "run"
        ).code
        == 0
    )
    with Editor(None, tmp_path / "run") as editor:
        assert [editor.video.picture(index).name for index in editor.frames] == ["b.png", "a.png", "c.png"]
        editor.mark_complete(Span(1, 2))
        editor.paint(2, None, [(55, 5)], 3, label="dog")
        assert editor.overview.completeness() == [(0, 2, 1), (2, 3, 0)]
        with pytest.raises(MasktrailError, match="another image"):
            editor.paint(2, 1, [(5, 5)], 3)
    found = {
        clip.media.name: [item.label for item in clip.frames[0].instances] for clip in read(tmp_path / "run")
    }
    assert found == {"b.png": ["cat"], "a.png": [], "c.png": ["dog"]}


def test_a_run_takes_a_copy_of_its_video_and_no_other(frames, tmp_path):
    run, other = tmp_path / "run", shutil.copytree(frames, tmp_path / "other")
    with Editor(frames, run) as editor:
        editor.paint(11, None, [(5, 5)], 3)
        with pytest.raises(MasktrailError, match="another masktrail process"):
            Editor(frames, run)
    with Editor(other, run) as editor:
        assert list(masks(editor, 1)) == [11]
    Image.fromarray(np.zeros((*balls.SIZE, 3), np.uint8)).save(other / "00000.png")
    with pytest.raises(MasktrailError, match="it was made from"):
        Editor(other, run)
    shutil.copy(other / "00005.png", other / "00005a.png")
    with pytest.raises(MasktrailError, match=r"00011\.png was frame 11"):
        Editor(other, run)
    with pytest.raises(MasktrailError, match="it has frame 11"):
        Editor(balls.save_frames(tmp_path / "short", 2), run)


@pytest.mark.parametrize(
    ("video", "message"), [(None, "name a video"), ("missing.mp4", "No such file"), ("7", "camera")]
)
def test_no_run_is_started_without_a_file(tmp_path, video, message):
    with pytest.raises(MasktrailError, match=message):
        Editor(video, tmp_path / "run")
    assert not (tmp_path / "run").exists()
