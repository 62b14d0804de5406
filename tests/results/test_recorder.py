import os
import threading
from contextlib import closing

import av
import pytest
from video.footage import encode

from masktrail.core import Frame, Instance, Mask, MasktrailError, MasktrailWarning, Span
from masktrail.results import Output, Recorder
from masktrail.video import open_video


@pytest.fixture
def video(tmp_path):
    return encode(tmp_path / "clip.mp4", 6)


def record(source, output, label="car", stop_after=None):
    with closing(open_video(source)) as video, Recorder(output, video, Span(), {"label": label}) as recorder:
        with recorder.until_stopped():
            for picture in video.pictures(Span(recorder.state.get("next", 0))):
                mask = Mask.from_array(picture.pixels[..., 0] > 0)
                frame = Frame(
                    picture.index, (Instance(1, mask.box, mask, label),), picture.size, picture.time
                )
                recorder.add(picture, frame, {"next": picture.index + 1})
                if picture.index == stop_after:
                    raise KeyboardInterrupt
        return recorder.finish("a test")


def test_a_run_is_replaced_only_on_request_and_with_its_old_files(video, tmp_path):
    run = tmp_path / "run"
    record(video, Output(run, ["davis", "jsonl"]))
    (run / "notes.txt").write_text("mine")
    with pytest.raises(MasktrailError, match="--overwrite"):
        record(video, Output(run))
    summary = record(video, Output(run, ["csv"], overwrite=True), "bus")
    assert (summary.frames, summary.objects) == (6, {"bus": 1})
    assert sorted(path.name for path in run.iterdir()) == ["notes.txt", "run.sqlite", "tracks.csv"]


def test_a_users_own_files_are_never_replaced(video, tmp_path):
    (tmp_path / "masks").mkdir()
    (tmp_path / "masks/00000.png").write_text("mine")
    with pytest.raises(MasktrailError, match="masks"):
        record(video, Output(tmp_path, ["davis"], overwrite=True))
    with pytest.raises(MasktrailError, match="would be lost"):
        record(video.rename(tmp_path / "overlay.mp4"), Output(tmp_path, overwrite=True))
    assert (tmp_path / "masks/00000.png").read_text() == "mine"
    assert not (tmp_path / "run.sqlite").exists()


def test_resuming_needs_the_same_job_and_video(video, tmp_path):
    output = Output(tmp_path / "run", resume=True)
    with pytest.raises(KeyboardInterrupt):
        record(video, output, stop_after=2)
    with pytest.raises(MasktrailError, match=r"same label \(car\)"):
        record(video, output, "bus")
    with pytest.raises(MasktrailError, match="same video"):
        record(encode(tmp_path / "other.mp4", 7), output)
    assert record(video, output).frames == 6


def test_two_jobs_cannot_write_one_run(video, tmp_path):
    with Output(tmp_path / "run").locked(), pytest.raises(MasktrailError, match="another masktrail process"):
        record(video, Output(tmp_path / "run", overwrite=True))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_ctrl_c_ends_a_live_video_with_all_its_files(tmp_path):
    content, pipe = encode(tmp_path / "clip.ts", 30).read_bytes(), tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    assert record(pipe, Output(tmp_path / "run"), stop_after=9).frames == 10
    with av.open(tmp_path / "run/overlay.mp4") as overlay:
        assert len(list(overlay.decode(video=0))) == 10


def test_a_video_that_breaks_off_keeps_its_frames_and_says_so(tmp_path):
    whole = encode(tmp_path / "clip.mp4", 40, muxer={"movflags": "faststart"})
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size * 3 // 4])
    with pytest.warns(MasktrailWarning, match="breaks off"):
        assert 0 < record(whole, Output(tmp_path / "run")).frames < 40
