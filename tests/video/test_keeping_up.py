import os
import threading
import time
from contextlib import closing
from itertools import pairwise

import pytest
from video.footage import number_in, numbers
from video.sender import FPS, jpeg_parts, on_air, transport_parts

from masktrail.core import Frame, MasktrailWarning, Span
from masktrail.results import Output, Recorder
from masktrail.store import Run
from masktrail.video import live, open_video, receiver


@pytest.fixture(autouse=True)
def brief_retries(monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    monkeypatch.setattr(receiver, "_RETRY_SECONDS_AFTER_END", 0.3)
    monkeypatch.setattr(receiver, "_SECONDS_BETWEEN_TRIES", 0.05)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    return transport_parts(tmp_path_factory.mktemp("live") / "a.ts", 250)


def slowly(pictures, seconds):
    for picture in pictures:
        yield picture
        time.sleep(seconds)


def test_a_slow_reader_stays_close_behind_and_is_told_the_truth(parts):
    with on_air(list(enumerate(parts)), rate=75) as (url, now):
        video = open_video(url)
        video.keep([100, 101])
        seen = [(picture, now() - picture.index) for picture in slowly(video.pictures(), 0.1)]
    pictures, ticks_behind = zip(*seen, strict=True)
    indices = [picture.index for picture in pictures]
    assert numbers(pictures) == indices
    assert [picture.time for picture in pictures] == pytest.approx([index / FPS for index in indices])
    assert {0, 100, 101, 249} <= set(indices)
    assert video.dropped == 250 - len(indices) > 150
    assert max(ticks_behind) < 100


def test_a_quick_reader_loses_nothing_to_a_late_start(parts):
    with on_air(list(enumerate(parts[:40]))) as (url, _):
        video = open_video(url)
        time.sleep(0.8)
        assert numbers(video.pictures()) == list(range(40))
    assert video.dropped == 0


def test_a_backlog_is_worked_off_in_several_steps(parts):
    with on_air(list(enumerate(parts))) as (url, _), closing(open_video(url)) as video:
        time.sleep(1.6)
        indices = numbers(slowly(video.pictures(Span(0, 60, 2)), 0.1))
    assert (indices[0], indices[-1], {index % 2 for index in indices}) == (0, 58, {0})
    assert 2 < max(later - earlier for earlier, later in pairwise(indices)) < 36
    assert video.dropped == 30 - len(indices)


def test_late_packets_are_not_even_decoded(parts, monkeypatch):
    decoded = []
    decode = live.decode
    monkeypatch.setattr(live, "decode", lambda *given: (decoded.append(1) or it for it in decode(*given)))
    with on_air(list(enumerate(parts)), rate=100) as (url, _):
        pictures = list(slowly(open_video(url).pictures(), 0.5))
    assert numbers(pictures) == [picture.index for picture in pictures]
    assert [picture.time for picture in pictures] == pytest.approx([each.index / FPS for each in pictures])
    assert len(decoded) < 125


@pytest.mark.parametrize("restarts", [False, True], ids=["clock goes on", "clock starts again"])
def test_a_stream_that_breaks_is_taken_up_at_its_true_time(parts, restarts):
    later = parts[:25] if restarts else [parts[0][:564] + parts[50], *parts[51:75]]
    with on_air(list(enumerate(parts[:25])), list(enumerate(later, 50))) as (url, _):
        video = open_video(url)
        with pytest.warns(MasktrailWarning, match="broke off after frame 24, and was back") as caught:
            pictures = list(video.pictures())
    assert [picture.index for picture in pictures] == list(range(50))
    assert number_in(pictures[25].pixels) == (0 if restarts else 50)
    assert pictures[25].time == pytest.approx(2, abs=0.3 if restarts else 1e-6)
    assert "secret" not in str(caught[0].message)


def test_a_webcam_without_times_is_timed_by_the_clock():
    ticks = [0, 5, 10, 30, 35]
    with on_air(list(zip(ticks, jpeg_parts(5), strict=True))) as (url, _):
        pictures = list(open_video(url).pictures())
    assert numbers(pictures) == [0, 1, 2, 3, 4]
    assert [picture.time for picture in pictures] == pytest.approx([tick / FPS for tick in ticks], abs=0.15)


def test_a_file_of_unstated_length_loses_nothing_and_is_not_fetched_twice(parts, monkeypatch):
    monkeypatch.setattr(receiver, "_MOST_BYTES", 20_000)
    whole = [(0, b"".join(parts))]
    with on_air(whole, whole) as (url, _):
        assert numbers(slowly(open_video(url).pictures(), 0.004)) == list(range(250))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_file_through_a_pipe_loses_nothing(parts, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[b"".join(parts)], daemon=True).start()
    video = open_video(tmp_path / "pipe")
    assert (video.live, numbers(slowly(video.pictures(), 0.004))) == (True, list(range(250)))


def test_a_run_and_its_overlay_keep_the_times_of_the_frames_that_were_not_dropped(parts, tmp_path):
    with on_air(list(enumerate(parts[:100])), rate=75) as (url, _):
        video = open_video(url)
        with Recorder(Output(tmp_path), video, Span(), {}) as recorder:
            for picture in slowly(video.pictures(), 0.1):
                recorder.add(picture, Frame(picture.index, (), picture.size, picture.time), {})
            with pytest.warns(MasktrailWarning) as caught:
                recorder.finish("test")
    assert "of 100 frames were dropped to keep up" in str(caught[-1].message)
    with Run.open(tmp_path) as run:
        stored = list(run.frames())
    shown = list(open_video(tmp_path / "overlay.mp4").pictures())
    assert numbers(shown) == [frame.index for frame in stored]
    assert [picture.time for picture in shown] == pytest.approx([frame.index / FPS for frame in stored])
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.iterdir())
