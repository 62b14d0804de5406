import numpy as np
import pytest
from detect.blobs import BLUE, RED, Blobs, film, ground, scene

from masktrail.core import MasktrailError, Span
from masktrail.detect import Line, Zone, detect_frames, detect_to_run
from masktrail.results import Output
from masktrail.store import Run
from masktrail.video import open_video, write_video


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A drifting camera, a car that drives through, and a person who flashes up in one frame."""
    path, world = tmp_path_factory.mktemp("video") / "street.mp4", ground((180, 420))
    frames = [
        scene([(RED, 40 + 6 * t, 60), *[(BLUE, 200, 130)] * (t == 8)], world)[:, t : t + 320].copy()
        for t in range(30)
    ]
    write_video(path, film(frames))
    return path


def stored(folder):
    with Run.open(folder) as run:
        return list(run.frames())


def test_hindsight_removes_a_flash_and_votes_on_the_class(video, tmp_path):
    def vote(call, channel):
        return (0, 0.9) if channel or call < 3 else (0.9, 0)

    live = list(detect_frames(video, model=Blobs(vote), interval=0))
    assert (live[0].instances[0].label, len(live[8].instances)) == ("person", 2)
    summary = detect_to_run(video, tmp_path, model=Blobs(vote), interval=0)
    assert summary.objects == {"car": 1}
    assert [[item.label for item in frame.instances] for frame in stored(tmp_path)] == [["car"]] * 30


def test_a_short_gap_is_bridged(tmp_path):
    write_video(
        tmp_path / "a.mp4", film([scene([(RED, 20 + 6 * t, 60)] * (t not in (8, 9, 10))) for t in range(16)])
    )
    detect_to_run(tmp_path / "a.mp4", Output(tmp_path, ["jsonl"]), model=Blobs(), interval=0)
    [item] = stored(tmp_path)[9].instances
    assert item.id == 1
    assert item.mask.box == pytest.approx((74, 60, 94, 90), abs=2)
    assert item.score < 0.5


@pytest.mark.parametrize(
    ("stop", "span"),
    [
        (("detecting", 1), Span()),
        (("detecting", 10), Span()),
        (("detecting", 7), Span(2, 28, 2)),
        (("smoothing", 9), Span()),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(video, tmp_path, stop, span):
    def interrupt(stage, done, total):
        if (stage, done) == stop:
            raise KeyboardInterrupt

    whole, broken = Output(tmp_path / "whole", ["jsonl"]), Output(tmp_path / "broken", ["jsonl"], resume=True)
    detect_to_run(video, whole, frames=span, model=Blobs())
    with pytest.raises(KeyboardInterrupt):
        detect_to_run(video, broken, frames=span, model=Blobs(), progress=interrupt)
    for _ in range(2):
        detect_to_run(video, broken, frames=span, model=Blobs())
        assert stored(broken.folder) == stored(whole.folder)
    with pytest.raises(MasktrailError, match="same classes"):
        detect_to_run(video, broken, frames=span, model=Blobs(), classes="car")


def test_a_finished_run_is_counted_and_drawn_without_detecting(video, tmp_path):
    detect_to_run(video, tmp_path, model=Blobs())
    model, lines, zones = Blobs(), [Line((210, 20, 210, 170), "gate")], [Zone((90, 40, 150, 110))]
    summary = detect_to_run(video, Output(tmp_path, resume=True), model=model, lines=lines, zones=zones)
    assert model.calls == 0
    assert summary.counts == {
        "gate": {"rightward": {"car": 1}, "leftward": {}},
        "zone 1": {"visits": {"car": 1}, "entered": {"car": 1}, "left": {"car": 1}},
    }
    row = open_video(tmp_path / "overlay.mp4").picture(29).pixels[150].astype(int)
    assert np.argmax(row[:, 1] - row[:, 2]) == pytest.approx(210 - 29, abs=2)


def test_a_gap_is_bridged_over_the_ground_while_the_camera_swings(tmp_path):
    world, offsets = ground((180, 420)), [0, 0, 0, 0, 20, 40, 20, 0, 0]
    frames = [scene([(RED, 150, 60)] * (not x), world)[:, x : x + 320].copy() for x in offsets]
    write_video(tmp_path / "a.mp4", film(frames))
    detect_to_run(tmp_path / "a.mp4", tmp_path, model=Blobs(), interval=0)
    lefts = [frame.instances[0].mask.box[0] for frame in stored(tmp_path)]
    assert lefts == pytest.approx([150 - x for x in offsets], abs=2)


def test_a_car_that_passes_between_two_searches_is_kept(tmp_path):
    write_video(tmp_path / "a.mp4", film([scene([(RED, 240 + 8 * t, 60)]) for t in range(40)], fps=30))
    assert detect_to_run(tmp_path / "a.mp4", tmp_path, model=Blobs(), interval=0.5).objects == {"car": 1}
