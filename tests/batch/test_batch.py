"""All of a batch but Ray: its tasks are done in this process."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from batch.streets import stored, street
from detect.blobs import Blobs
from follow.balls import agree, masks_in, rolling, save_frames, save_masks
from hypothesis import given
from hypothesis import strategies as st

from masktrail.batch import Machines, job
from masktrail.batch.finding import find_videos
from masktrail.batch.places import namesakes, run_folders
from masktrail.batch.prompts import PromptFinder
from masktrail.core import MasktrailError, extras
from masktrail.detect import DetectSession
from masktrail.store import Run


@pytest.fixture
def done(monkeypatch, tmp_path):
    """The videos that have been given to a worker."""
    videos = []

    def run_tasks(tasks, machines):
        session = tasks[0].work.open_session()
        videos.extend(str(task.video) for task in tasks)
        yield from (task.run(session) for task in tasks)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "run_tasks", run_tasks)
    monkeypatch.setattr(DetectSession, "_open", lambda *_: Blobs())
    return videos


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("?")
    return [Path(name) for name in names]


def table():
    with Path("out/batch.csv").open(newline="") as file:
        return {row["video"]: row for row in csv.DictReader(file)}


def test_the_table_has_every_video_and_no_formula(done, cli):
    street(Path("a.mp4"), 20)
    touch("=cmd().mp4")
    result = cli("batch", "detect", "*.mp4", "-o", "out", "--line", "@gate:80,0,80,180")
    assert result.code == 1
    assert "2 videos: 1 done, 1 failed" in result.out
    good, bad = table()["a.mp4"], table()["'=cmd().mp4"]
    assert (good["run"], good["frames"], good["objects: car"]) == (str(Path("out/a")), "20", "1")
    assert sorted(count for name, count in good.items() if name.startswith("'@gate")) == ["0", "1"]
    assert (bad["status"], bad["objects"]) == ("failed", "")
    assert bad["notes"].startswith("'=cmd().mp4 is not a video")


def test_only_what_is_unfinished_or_different_is_done_again(done, cli):
    def statuses(*more):
        done.clear()
        cli("batch", "detect", "in", "-o", "out", *more)
        return [row["status"] for row in table().values()]

    for name in "abc":
        street(Path(f"in/{name}.mp4"))
    assert statuses() == ["done"] * 3
    assert (statuses(), done) == (["skipped"] * 3, [])
    Path("out/a/overlay.mp4").unlink()
    street(Path("in/b.mp4"), 14)
    assert statuses() == ["resumed", "done", "skipped"]
    assert [len(stored(f"out/{name}")) for name in ("b", "b-2")] == [12, 14]
    assert statuses("--min-score", "0.7") == ["failed"] * 3
    assert "not made with the same least score" in table()[str(Path("in/a.mp4"))]["notes"]
    with Run.open("out/c") as run:
        run.update({"edited": True})
    assert statuses("--overwrite") == ["done", "done", "skipped"]


def test_a_run_by_a_model_that_has_been_trained_again_is_not_called_finished(done, cli):
    [weights] = touch("model/model.safetensors")
    command = "batch", "detect", street(Path("a.mp4")), "-o", "out", "--model", "model"
    assert (cli(*command).code, cli(*command).code) == (0, 0)
    weights.write_text("better")
    assert "made with other weights" in cli(*command).out
    assert (cli(*command, "--overwrite").code, len(done)) == (0, 2)


def test_namesakes_get_runs_of_their_own_and_keep_them(done, cli):
    street(Path("in/day2/x.mp4"), 5)
    cli("batch", "detect", "in", "-o", "out")
    street(Path("in/day1/x.mp4"), 6)
    shutil.copy(street(Path("in/day1/X.mov"), 7), "in/day1/x.avi")
    assert cli("batch", "detect", "in", "-o", "out").code == 0
    runs = {Path(video).as_posix(): Path(row["run"]) for video, row in table().items()}
    assert runs["in/day2/x.mp4"] == Path("out/x")
    assert len({str(run).lower() for run in runs.values()}) == 4
    assert [len(stored(run)) for run in runs.values()] == [7, 7, 6, 5]
    Path("in/day2").rename("moved")
    cli("batch", "detect", "moved", "-o", "out")
    assert [(row["status"], Path(row["run"])) for row in table().values()] == [("skipped", Path("out/x"))]


@given(
    st.lists(st.lists(st.sampled_from(["a", "A", "a-a", "a-2", "batch.csv", "a?"]), min_size=1, max_size=3))
)
def test_no_two_videos_share_a_run(paths):
    videos = list({Path("/nowhere", *parts[:-1], f"{parts[-1]}.mp4") for parts in paths})
    names = {folder.name.casefold() for folder in run_folders(videos, Path("/nowhere/out"), False)}
    assert len(names - {"batch.csv"}) == len(videos)


def test_what_counts_as_a_video(done):
    videos = touch("card/A.MP4", "card/deep/er/b.mov")
    touch("card/A.SRT", "card/._A.MP4", "card/photo.jpg", "card/thumbs/a.jpg", "card/out/c.mp4")
    touch("card/run/run.sqlite", "card/run/overlay.mp4", "card/run/masks/0.png", "set/x/0.jpg", "set/y/0.jpg")
    Path("card/deep/loop").symlink_to("..")
    out = Path("card/out")
    assert find_videos("card", out) == find_videos(["card/*", "card/A.MP4"], out) == videos
    assert find_videos("set", out) == find_videos("set/*", out) == [Path("set/x"), Path("set/y")]
    for source, cause in (
        ("none/*", "matches no"),
        ("card/run/*", "matches no"),
        ("rtsp://a:secret@b", "no URL"),
    ):
        with pytest.raises(MasktrailError, match=cause) as caught:
            find_videos(source, out)
        assert "secret" not in str(caught.value)


def test_prompts_are_found_by_name_and_never_guessed(done):
    videos = touch("in/day1/x.mp4", "in/day2/x.mp4", "in/day2/y.mp4", "in/z.mp4")
    touch("marks/day1/x.json", "marks/x.json", "marks/y.PNG", "marks/z.json", "marks/z.png", "in/z.txt")
    cases = list(zip(videos, namesakes(videos), strict=True))
    finder = PromptFinder(Path("marks"))
    assert [finder.find(*cases[0]), finder.find(*cases[2])] == [
        Path("marks/day1/x.json"),
        Path("marks/y.PNG"),
    ]
    assert PromptFinder(None).find(*cases[3]) == Path("in/z.txt")
    for case, cause in (cases[1], "no prompts"), (cases[3], "both"):
        with pytest.raises(MasktrailError, match=cause):
            finder.find(*case)


def test_each_video_is_followed_from_its_own_prompts(done, cli):
    for name in "abc":
        save_frames(Path("in", name), 3)
    first = rolling(0)[1]
    save_masks(Path("marks/a.png"), {1: first[1]})
    Path("marks/b.json").write_text(json.dumps({"prompts": [{"id": 2, "box": first[2].box}]}))
    result = cli("batch", "follow", "in", "-o", "out", "--prompts", "marks", "--preset", "fast")
    assert [row["status"] for row in table().values()] == ["done", "done", "failed"]
    assert "it has no prompts" in result.out
    for name, id_ in ("a", 1), ("b", 2):
        assert agree(masks_in(stored(f"out/{name}")[2]), {id_: rolling(2)[1][id_]})


def test_a_file_of_the_user_is_not_taken_for_the_table(done, cli):
    touch("a.mp4", "out/batch.csv")
    assert "would be lost" in cli("batch", "detect", "a.mp4", "-o", "out", "--overwrite").err
    assert Path("out/batch.csv").read_text() == "?"


def test_without_ray_one_line_names_the_extra(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    result = cli("batch", "detect", street(tmp_path / "a.mp4"), "-o", tmp_path / "out")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert ".[batch]" in result.err


@pytest.mark.parametrize(
    ("machines", "nodes", "videos", "expected"),
    [
        (Machines(), [{"CPU": 8}], 100, (8, 1, 0)),
        (Machines(), [{"CPU": 8}], 2, (2, 4, 0)),
        (Machines(), [{"CPU": 64, "memory": 20e9}], 100, (8, 8, 0)),
        (Machines(cores=3), [{"CPU": 8}, {"CPU": 4}], 100, (3, 3, 0)),
        (Machines(), [{"CPU": 0}, {"CPU": 3}, {"CPU": 3}], 3, (3, 1, 0)),
        (Machines(), [{"CPU": 16}, {"CPU": 8, "GPU": 2}], 100, (2, 4, 1)),
        (Machines(workers=4), [{"CPU": 8, "GPU": 2}], 100, (4, 2, 0.5)),
        (Machines(workers=5, cores=4), [{}], 100, (5, 4, 0)),
    ],
)
def test_how_machines_are_shared(machines, nodes, videos, expected):
    assert machines.share(nodes, videos, "auto") == expected
