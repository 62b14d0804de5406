import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from video.footage import add_silence, encode, numbers, packet_places

from masktrail.core import MasktrailError, MasktrailWarning, Span
from masktrail.video import open_video

FASTSTART = {"movflags": "+faststart"}


def sound(path, cover=False):
    with av.open(path, "w") as container:
        if cover:
            art = container.add_stream("png")
            art.codec_context.width, art.codec_context.height, art.codec_context.pix_fmt = 8, 8, "rgb24"
            art.disposition = av.stream.Disposition.attached_pic
        add_silence(container, 1)
        if cover:
            container.mux([*art.encode(av.VideoFrame(8, 8, "rgb24")), *art.encode()])


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])
    return path


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("missing.mp4", lambda path: None, "No such file"),
        ("dangling.mp4", lambda path: path.symlink_to("gone.mp4"), "No such file"),
        ("empty.mp4", lambda path: path.touch(), "is empty"),
        ("empty.png", lambda path: path.touch(), "is empty"),
        ("folder", lambda path: path.mkdir(), "holds no images"),
        ("sound.mp4", sound, "only audio"),
        ("cover-art.mp3", lambda path: sound(path, cover=True), "only audio"),
        ("notes.txt", lambda path: path.write_text("some words\n" * 500), "not a video"),
        ("page.mp4", lambda path: path.write_text("<html>Not found</html>"), "not a video"),
        ("page.jpg", lambda path: path.write_text("<html>Not found</html>"), "not an image"),
        ("unfinished.mp4", lambda path: cut(encode(path), 2000), "header is damaged or missing"),
        (
            "header.mp4",
            lambda path: cut(encode(path, muxer=FASTSTART), packet_places(path)[0][0]),
            "no frame",
        ),
        (
            "wide.png",
            lambda path: Image.new("L", (16385, 2)).save(path),
            "16385x2 pixels: the limit is 16384",
        ),
        ("wide.mkv", lambda path: encode(path, [np.zeros((4, 16400, 3), np.uint8)], codec="ffv1"), "limit"),
    ],
)
def test_one_line_names_the_file_and_the_cause(tmp_path, capfd, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(MasktrailError, match=cause) as caught:
        open_video(tmp_path / name)
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)
    assert capfd.readouterr().err == ""


def test_an_empty_name_is_not_the_current_folder():
    with pytest.raises(MasktrailError, match="no video was named"):
        open_video("")


@pytest.mark.parametrize("packet", [21, 22, 23, 24, 25])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {"muxer": FASTSTART}),
        ("fragmented.mp4", {"muxer": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.mkv", {}),
        ("a.flv", {}),
        ("a.ts", {}),
        ("a.avi", {"codec": "mpeg4"}),
        ("h264.avi", {}),
        ("sound.avi", {"codec": "mpeg4", "sound_seconds": 1.6}),
    ],
)
def test_a_cut_file_keeps_the_frames_before_the_break(tmp_path, name, settings, packet):
    path = encode(tmp_path / name, **settings)
    start, size = packet_places(path)[packet]
    video = open_video(cut(path, start + size // 2))
    length = video.length
    assert packet - 4 <= length <= packet
    assert video.broke_off == f"{path} breaks off at frame {length}: the file ends early"
    assert numbers(video.pictures()) == list(range(length))
    assert numbers(video.pictures_backwards()) == list(range(length))[::-1]


def test_a_cut_between_two_packets_is_noticed(tmp_path):
    path = encode(tmp_path / "a.mp4", muxer=FASTSTART)
    video = open_video(cut(path, packet_places(path)[20][0]))
    assert (video.length, video.broke_off) == (20, f"{path} breaks off at frame 20: the file ends early")


def blanked(path, packets):
    content = bytearray(path.read_bytes())
    for start, size in packet_places(path)[packets]:
        content[start : start + size] = bytes(size)
    path.write_bytes(content)
    return open_video(path)


@pytest.mark.parametrize("start", [0, 35], ids=["read through", "seek into the blank"])
def test_a_download_whose_end_is_still_blank(tmp_path, start):
    video = blanked(encode(tmp_path / "a.mp4", muxer=FASTSTART), slice(20, None))
    assert numbers(video.pictures(Span(start))) == list(range(start, 20))
    assert video.length == 20
    assert "breaks off at frame 20" in video.broke_off


@pytest.mark.parametrize("lost", [3, 20], ids=["among the opening frames", "later"])
def test_a_damaged_frame_does_not_shift_those_after_it(tmp_path, lost):
    video = blanked(encode(tmp_path / "a.mov", codec="mjpeg", pix_fmt="yuvj420p"), slice(lost, lost + 1))
    with pytest.warns(MasktrailWarning, match=f"damaged.* frame {lost - 1} stands in"):
        assert numbers(video.pictures()) == [*range(lost), lost - 1, *range(lost + 1, 40)]
        assert numbers([video.picture(lost)]) == [lost - 1]
    assert video.broke_off is None


@pytest.mark.filterwarnings("ignore::masktrail.core.MasktrailWarning")
@given(
    st.sampled_from(["a.mp4", "a.mkv", "a.ts", "a.avi"]), st.floats(0, 1), st.integers(1, 600), st.booleans()
)
def test_any_damage_gives_a_message_or_frames_without_gaps(tmp_path_factory, name, place, extent, is_cut):
    path = encode(tmp_path_factory.mktemp("damage") / name, muxer=FASTSTART if name == "a.mp4" else None)
    content = path.read_bytes()
    start = int(place * len(content))
    rest = b"" if is_cut else bytes(extent) + content[start + extent :]
    path.write_bytes(content[:start] + rest)
    try:
        video = open_video(path)
    except MasktrailError as error:
        assert name in str(error)
        return
    length = video.length
    assert [picture.index for picture in video.pictures()] == list(range(video.length))
    assert video.length == length or video.broke_off
