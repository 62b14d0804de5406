import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from itertools import islice

import av
import numpy as np
import pytest
from follow.balls import agree, rolling, save_frames, save_masks, tracks
from PIL import Image

from masktrail.core import MasktrailError
from masktrail.follow import Prompt, demo, follow_frames, follow_to_run
from masktrail.formats import read
from masktrail.results import Output
from masktrail.video.scene import draw_scene

LENGTH = 8
RED, BLUE = "32,32,69,69", "252,112,289,149"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return save_frames(tmp_path_factory.mktemp("clip") / "balls", LENGTH, "shot{}.png")


@pytest.fixture
def follow(cli, clip, tmp_path):
    return lambda *arguments, video=clip: cli(
        "follow", video, "-o", tmp_path / "run", "--preset", "fast", *arguments
    )


def is_right(run, frames=range(LENGTH)):
    found = tracks(run)
    return list(found) == list(frames) and all(agree(found[index], rolling(index)[1]) for index in frames)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_objects_are_numbered_as_typed_and_the_default_files_are_written(follow, tmp_path):
    result = follow("--point", "56,44", "--box", BLUE)
    assert result.code == 0
    assert "2 objects" in result.out
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == [
        "overlay.mp4",
        "run.sqlite",
        "tracks.jsonl",
    ]
    assert is_right(tmp_path / "run")
    with av.open(tmp_path / "run/overlay.mp4") as overlay:
        assert len(list(overlay.decode(video=0))) == LENGTH


def test_late_objects_are_followed_both_ways_within_the_chosen_frames(follow, tmp_path):
    mask = save_masks(tmp_path / "shot3.png", {1: rolling(3)[1][1]})
    box = ",".join(map(str, rolling(5)[1][2].box))
    assert (
        follow("--mask", mask, "--box", f"5:{box}", "--frames", "1::2", "--format", "jsonl,davis").code == 0
    )
    assert is_right(tmp_path / "run", range(1, LENGTH, 2))
    assert sorted(path.name for path in (tmp_path / "run/masks").iterdir()) == [
        f"shot{i}.png" for i in (1, 3, 5, 7)
    ]


def test_two_black_and_white_masks_are_two_objects(follow, tmp_path):
    for id_, mask in rolling(0)[1].items():
        Image.fromarray(mask.to_array()).save(tmp_path / f"ball-{id_}.png")
    follow("--mask", tmp_path / "ball-1.png", "--mask", tmp_path / "ball-2.png", "--frames", ":2")
    assert is_right(tmp_path / "run", range(2))


def test_a_file_of_prompts_gives_ids_labels_and_masks(follow, tmp_path):
    save_masks(tmp_path / "first.png", rolling(0)[1])
    prompts = [
        {"id": 1, "label": "=röd", "mask": "first.png"},
        {"id": "2", "frame": 1.0, "points": [[270, 124]]},
    ]
    (tmp_path / "prompts.json").write_text(json.dumps({"prompts": prompts}), encoding="utf-8-sig")
    assert "=röd: 1" in follow("--prompts", tmp_path / "prompts.json", "--frames", ":3").out
    assert is_right(tmp_path / "run", range(3))


def test_labels_of_another_format_are_prompts(follow, tmp_path):
    (tmp_path / "gt.txt").write_text(
        "1,1,33,33,37,37,1,-1,-1,-1\n1,2,253,113,37,37,1,-1,-1,-1\n2,2,9,9,9,9,1,-1,-1,-1\n"
    )
    follow("--prompts", tmp_path / "gt.txt", "--first", "--frames", ":3")
    assert is_right(tmp_path / "run", range(3))


def test_a_split_is_followed_forwards_into_the_servers_layout(cli, tmp_path):
    root = tmp_path / "valid"
    for name in "a", "b":
        save_frames(root / "JPEGImages" / name, 3, "{:05d}.jpg")
        save_masks(root / "Annotations" / name / "00000.png", {1: rolling(0)[1][1]})
    save_masks(root / "Annotations/b/00001.png", {2: rolling(1)[1][2]})
    assert cli("follow", root, "-o", tmp_path / "out", "--preset", "fast").code == 0
    ids = {
        clip.name: [[item.id for item in frame.instances] for frame in clip.frames]
        for clip in read(tmp_path / "out")
    }
    assert ids == {"a": [[1], [1], [1]], "b": [[1], [1, 2], [1, 2]]}
    assert (tmp_path / "out/Annotations/b/00002.png").is_file()
    before = contents(root)
    assert "would be lost" in cli("follow", root, "-o", root, "--overwrite").err
    assert contents(root) == before


def test_the_generator_yields_an_object_from_its_first_prompt(clip):
    frames = follow_frames(clip, [Prompt(4, 6, box=rolling(6)[1][1].box)], preset="fast")
    assert [[item.id for item in frame.instances] for frame in frames] == [[]] * 6 + [[4]] * 2


@pytest.mark.parametrize(
    ("stage", "done"), [("following", 1), ("following", 5), ("following back", 2), ("drawing", 1)]
)
def test_a_run_stopped_at_any_stage_is_resumed(follow, clip, tmp_path, stage, done):
    def stop(*progress):
        if progress[:2] == (stage, done):
            raise KeyboardInterrupt

    prompts = [Prompt(1, mask=rolling(0)[1][1]), Prompt(2, 4, mask=rolling(4)[1][2])]
    with pytest.raises(KeyboardInterrupt):
        follow_to_run(clip, prompts, tmp_path / "run", progress=stop, preset="fast")
    with pytest.raises(MasktrailError, match="same prompts"):
        follow_to_run(clip, prompts[:1], Output(tmp_path / "run", resume=True), preset="fast")
    assert follow("--resume").code == 0
    assert is_right(tmp_path / "run")


def test_a_killed_run_keeps_its_frames_and_is_resumed(follow, tmp_path):
    video, file = save_frames(tmp_path / "long", 30), tmp_path / "run/run.sqlite"
    arguments = ["--box", RED, "--box", BLUE]
    command = [
        sys.executable,
        "-c",
        "import masktrail.cli as c; c.main()",
        "follow",
        video,
        "-o",
        file.parent,
    ]
    with subprocess.Popen([*command, "--preset", "fast", *arguments]) as process:
        stored = []
        while len(stored) < 3 and process.poll() is None:
            time.sleep(0.02)
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as database,
            ):
                stored = database.execute("SELECT mask FROM instances WHERE id = 1 ORDER BY frame").fetchall()
        process.kill()
    assert follow(*arguments, "--resume", video=video).code == 0
    assert is_right(file.parent, range(30))
    assert [(tracks(file.parent)[i][1].to_rle()["counts"],) for i in range(len(stored))] == stored


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to follow"),
        (["--box", "1,2,3"], "not of the form"),
        (["--box", "9,9,2,2"], "needs x0 < x1"),
        (["--box", "400,0,500,50"], "outside the 320x180 frame"),
        (["--point", "nan,4"], "is not the numbers"),
        (["--point", "-1,4"], "outside the 320x180 frame"),
        (["--point", "99:4,4"], "outside the video"),
        (["--point", "1:4,4", "--frames", "2:"], "not in the chosen frames"),
        (["--point", "4,4", "--frames", "50:"], "has no frame 50"),
        (["--mask", "small.png"], "the mask is 9x9 pixels"),
        (["--mask", "blank.png"], "shows no object"),
        (["--mask", "missing.png"], "missing.png"),
        (["--prompts", "typo.json"], "'pts' is not one of the keys"),
        (["--point", "4,4", "--model", "no such model"], "unknown model"),
        (["--point", "4,4", "--model", "."], "has no config.json"),
        (["--point", "4,4", "--preset", "quick"], "unknown preset"),
        (["--point", "4,4", "--device", "tpu"], "unknown device"),
        (["--point", "4,4", "--format", "gif"], "not one of the formats"),
        (["--point", "4,4"] * 1001, "the limit is 1000"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_an_earlier_run(follow, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.ones((9, 9), bool)).save("small.png")
    Image.fromarray(np.zeros((180, 320), bool)).save("blank.png")
    (tmp_path / "typo.json").write_text('{"prompts": [{"id": 1, "pts": [[4, 4]]}]}')
    follow("--mask", save_masks(tmp_path / "good.png", rolling(0)[1]), "--frames", ":1")
    before = contents(tmp_path / "run")
    result = follow(*arguments, "--overwrite")
    assert result.code == 1
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert contents(tmp_path / "run") == before != {}


def test_the_demo_follows_its_clip_and_spares_a_run_that_is_not_its_own(cli, follow, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "draw_scene", lambda: islice(draw_scene(), 3))
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert "Mean IoU with the drawn masks: 0.9" in cli("demo").out
    assert (tmp_path / "masktrail-demo/overlay.mp4").is_file()
    follow("--box", RED, "--frames", ":1")
    assert "holds a run" in cli("demo", "-o", "run").err
