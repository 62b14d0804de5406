import os
import sys
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from video.footage import SIZE, encode, number_in, numbered_pixels, numbers

from masktrail.core import MasktrailError, Picture, Span
from masktrail.video import file, open_video, write_video

B_FRAMES = {"bf": "2", "g": "10"}
KINDS = {
    "h264.mp4": {},
    "h264.mkv": {},
    "h264.ts": {},
    "h264.m2ts": {},
    "h264.flv": {},
    "h264.avi": {},
    "raw.h264": {},
    "fragmented.mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "no-index.mkv": {"muxer": {"live": "1"}},
    "longer-sound.mkv": {"sound_seconds": 4},
    "longer-sound.flv": {"sound_seconds": 4, "codec": "flv"},
    "longer-sound.avi": {"sound_seconds": 4, "codec": "mpeg4"},
    "open-gop.mp4": {"options": {"x264-params": "keyint=10:open-gop=1:b-adapt=0:scenecut=0"}},
    "gradual-refresh.mp4": {"options": {"x264-params": "keyint=8:intra-refresh=1:scenecut=0"}},
    "one-keyframe.mp4": {"options": {"x264-params": "keyint=999:scenecut=0"}},
    "interlaced.ts": {"options": {"x264-params": "keyint=10:tff=1"}},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "keyint=10:log-level=none"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "10", "cpu-used": "8"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": B_FRAMES},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": B_FRAMES},
    "wmv2.wmv": {"codec": "wmv2"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "prores.mov": {"codec": "prores", "pix_fmt": "yuv422p10le"},
    "rgb.mov": {"codec": "qtrle", "pix_fmt": "rgb24"},
    "animated.gif": {"codec": "gif", "pix_fmt": "rgb8"},
    "animated.apng": {"codec": "apng", "pix_fmt": "rgb24"},
}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    return {name: open_video(encode(folder / name, **settings)) for name, settings in KINDS.items()}


@pytest.mark.parametrize("kind", KINDS)
def test_every_frame_comes_once_with_its_time(videos, kind):
    video = videos[kind]
    pictures = list(video.pictures())
    assert numbers(pictures) == [picture.index for picture in pictures] == list(range(40))
    assert [picture.time for picture in pictures] == pytest.approx(np.arange(40) / 25, abs=1e-3)
    assert (video.length, video.size, video.fps, video.live, video.broke_off) == (40, SIZE, 25, False, None)
    assert all(each.pixels.flags.c_contiguous and each.pixels.flags.writeable for each in pictures)


@pytest.mark.parametrize("kind", KINDS)
def test_a_seek_gives_the_same_pixels_as_reading_through(videos, kind):
    for picture in videos[kind].pictures():
        assert np.array_equal(videos[kind].picture(picture.index).pixels, picture.pixels), picture.index


@given(st.sampled_from(list(KINDS)), st.integers(0, 45), st.none() | st.integers(1, 45), st.integers(1, 13))
def test_any_span_in_both_directions(videos, kind, start, extent, step):
    span = Span(start, extent and start + extent, step)
    assert numbers(videos[kind].pictures(span)) == list(span.indices(40))
    backwards = list(videos[kind].pictures_backwards(span))
    assert numbers(backwards) == [picture.index for picture in backwards] == list(span.indices(40))[::-1]


@pytest.mark.parametrize("room", [0, 7], ids=["no room for one frame", "less room than a keyframe interval"])
def test_backwards_with_little_room(videos, monkeypatch, room):
    monkeypatch.setattr(file, "_SPOOL_BYTES", room * SIZE[0] * SIZE[1] * 3)
    assert numbers(videos["one-keyframe.mp4"].pictures_backwards()) == list(range(40))[::-1]


def test_backwards_holds_few_frames_in_memory(tmp_path):
    frames = [numbered_pixels(number, (240, 320)) for number in range(60)]
    video = open_video(encode(tmp_path / "a.mp4", frames, options={"preset": "ultrafast"}))
    tracemalloc.start()
    count = sum(1 for _ in video.pictures_backwards())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 60
    assert peak < 5 * frames[0].nbytes


def count_packets(monkeypatch):
    """A list that grows by one for each packet that reaches a decoder."""
    fed, decode = [], file.decode

    def counted(stream, packets):
        return decode(stream, (fed.append(packet.pts) or packet for packet in packets))

    monkeypatch.setattr(file, "decode", counted)
    return fed


def test_backwards_decodes_each_packet_about_once(tmp_path, monkeypatch):
    video, fed = open_video(encode(tmp_path / "a.mp4", 250)), count_packets(monkeypatch)
    assert numbers(video.pictures_backwards()) == list(range(250))[::-1]
    assert len(fed) < 1.3 * 250


def test_a_long_step_skips_the_frames_between(tmp_path, monkeypatch):
    video, fed = open_video(encode(tmp_path / "a.mp4", 250)), count_packets(monkeypatch)
    assert numbers(video.pictures(Span(3, None, 80))) == [3, 83, 163, 243]
    assert len(fed) < 80


def test_cover_art_is_not_taken_for_the_footage(tmp_path):
    def add_cover(stream):
        art = stream.container.add_stream("png")
        art.codec_context.width, art.codec_context.height, art.codec_context.pix_fmt = 600, 600, "rgb24"
        art.disposition = av.stream.Disposition.attached_pic
        stream.container.mux([*art.encode(av.VideoFrame(600, 600, "rgb24")), *art.encode()])

    video = open_video(encode(tmp_path / "a.mp4", 5, prepare=add_cover))
    assert (video.size, numbers(video.pictures())) == (SIZE, [0, 1, 2, 3, 4])


def test_writing_into_a_picture_does_not_change_the_next(videos):
    for picture in videos["rgb.mov"].pictures():
        assert number_in(picture.pixels) == picture.index
        picture.pixels[:] = 255


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_variable_rate_and_a_late_start(tmp_path, name):
    ticks = [50, 51, 52, 60, 61, 90, 91, 92, 93, 120, 121, 125]
    video = open_video(encode(tmp_path / name, len(ticks), ticks=ticks))
    assert [picture.time for picture in video.pictures()] == pytest.approx((np.array(ticks) - 50) / 25)
    assert video.picture(10).time == pytest.approx(71 / 25)
    assert video.fps == pytest.approx(11 / 3)
    assert video.broke_off is None


def test_frames_cut_by_an_edit_list_are_not_counted(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", 30, ticks=range(-7, 23)))
    assert (video.length, video.broke_off, video.picture(0).time) == (23, None, 0)
    assert numbers(video.pictures()) == list(range(7, 30))
    assert numbers(video.pictures_backwards(Span(2))) == list(range(29, 8, -1))


def test_a_recording_that_begins_between_keyframes(tmp_path):
    with av.open(encode(tmp_path / "a.ts")) as whole, av.open(tmp_path / "b.ts", "w") as late:
        stream = late.add_stream_from_template(whole.streams.video[0])
        for packet in list(whole.demux())[4:-1]:
            packet.stream = stream
            late.mux(packet)
    video = open_video(tmp_path / "b.ts")
    assert (video.length, numbers(video.pictures())) == (30, list(range(10, 40)))


def test_joined_recordings_with_a_clock_reset_and_a_new_size(tmp_path):
    first = encode(tmp_path / "a.ts", 20)
    second = encode(tmp_path / "b.ts", [numbered_pixels(number, (96, 128)) for number in range(20, 40)])
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    video = open_video(tmp_path / "both.ts")
    assert numbers(video.pictures()) == list(range(40))
    assert {picture.size for picture in video.pictures()} == {SIZE}
    assert (number_in(video.picture(33).pixels), video.picture(33).time) == (33, pytest.approx(33 / 25))


@pytest.mark.parametrize(
    "name",
    ["12:30:00.mp4", "concat:a.mp4", "with space.mp4", "100%d%20.mp4", "видео 雪.mp4", "-a?b#c.mp4", "0"],
)
def test_any_name_is_a_file_name(tmp_path, monkeypatch, name):
    encode(tmp_path / "plain.mp4", 3).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    video = open_video(name)
    monkeypatch.chdir("/")
    assert (video.name, video.source, video.path) == (name.removesuffix(".mp4"), name, tmp_path / name)
    assert numbers(video.pictures()) == [0, 1, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.mp4")
    write_video(path, [Picture(0, 0, numbered_pixels(5))])
    assert numbers(open_video(path).pictures()) == [5]


def test_a_title_that_is_not_utf8(tmp_path):
    path = encode(
        tmp_path / "a.avi", 3, prepare=lambda stream: stream.container.metadata.update(title="cafe")
    )
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert open_video(path).length == 3


@pytest.mark.parametrize("index", [-1, 40])
def test_a_frame_outside_the_video(videos, index):
    with pytest.raises(MasktrailError, match=f"has no frame {index}: its frames are 0 to 39"):
        videos["h264.mp4"].picture(index)


@pytest.mark.parametrize(
    ("name", "size", "length", "last_time"),
    [
        ("awkward-video/bear-vp9-odd-dimensions.webm", (121, 161), 30, 0.968),
        ("awkward-video/bt601.mov", (428, 640), 30, 0.968),
        ("awkward-video/dolbyVision-hdr.MOV", (1280, 720), 4, 0.1),
        ("awkward-video/hlg10-color-test.mp4", (1080, 1920), 9, 0.267),
        ("awkward-video/iibbibb_editlist_videoonly.mp4", (576, 704), 12, 11),
        ("awkward-video/sample_android_slow_motion.mp4", (720, 1280), 7, 0.492),
        ("awkward-video/sample_portrait.mp4", (1080, 720), 30, 0.968),
        ("pets09/video.avi", (576, 768), 400, 39.9),
    ],
)
def test_real_files(data, name, size, length, last_time):
    video = open_video(data / name)
    last = video.picture(length - 1)
    assert (video.size, last.size, video.length, video.broke_off) == (size, size, length, None)
    assert last.time == pytest.approx(last_time, abs=1e-3)


@given(st.sampled_from(list(KINDS)), st.lists(st.sampled_from([1, 1, 3, 3, 3, 22]), max_size=15))
def test_chosen_frames_come_up_to_the_first_that_is_lacking(videos, kind, gaps):
    indices = (np.cumsum(gaps, dtype=int) - 1).tolist()
    assert numbers(videos[kind].pictures_at(indices)) == [index for index in indices if index < 40]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.endswith((".mp4", ".mov"))])
def test_a_large_mp4_is_listed_from_its_header_with_the_same_result(videos, kind, monkeypatch):
    monkeypatch.setattr(file, "_BYTES_WORTH_SPARING", 0)
    video = open_video(videos[kind].path)
    assert numbers(video.pictures(Span(17))) == list(range(17, 40))
    for index in range(40):
        assert (video.time(index), video.keyframe(index)) == (
            videos[kind].time(index),
            videos[kind].keyframe(index),
        )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_opening_a_large_mp4_leaves_most_of_it_unread(tmp_path, monkeypatch):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    monkeypatch.setattr(file, "_BYTES_WORTH_SPARING", 0)
    noise = np.random.default_rng(0).integers(0, 256, (400, 96, 128, 3), np.uint8)
    path = encode(tmp_path / "a.mp4", list(noise), options={"qp": "10", "preset": "ultrafast"})
    before = bytes_read()
    assert open_video(path).length == 400
    assert bytes_read() - before < path.stat().st_size / 4
