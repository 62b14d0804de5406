from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from video.footage import SIZE, numbered_pixels, numbers

from masktrail.core import Frame, Instance, Mask, MasktrailError, Picture
from masktrail.video import OverlayWriter, colour, draw, open_video, tags, write_video


def grey(size=(120, 160)):
    return np.full((*size, 3), 100, np.uint8)


def block(box, size=(120, 160), object_id=1):
    mask = Mask.from_crop(np.ones((box[3] - box[1], box[2] - box[0]), bool), box[0], box[1], size)
    return Instance(object_id, box, mask)


def test_the_file_is_what_browsers_play(tmp_path):
    path = tmp_path / "over:lay 100%d.mp4"
    with OverlayWriter(path) as writer:
        writer.write(Picture(0, 0, np.full((121, 161, 3), (30, 200, 90), np.uint8)), Frame(0))
        assert not path.exists()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(f"file:{path}") as container:
        assert container.streams.video[0].codec_context.name == "h264"
        (frame,) = container.decode()
    assert (frame.format.name, frame.height, frame.width) == ("yuv420p", 122, 162)
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1, 1, 1, 1)
    assert open_video(path).picture(0).pixels[-1, -1].tolist() == pytest.approx([30, 200, 90], abs=4)


@pytest.mark.parametrize(
    ("times", "kept"),
    [
        pytest.param([0, 0.04, 0.5, 0.51, 3], [0, 0.04, 0.5, 0.51, 3], id="variable rate"),
        pytest.param([7, 7.2, 7.4], [0, 0.2, 0.4], id="late start"),
        pytest.param([0, 0, 0.04], [0, 0, 0.04], id="repeated time"),
    ],
)
def test_times_are_kept(tmp_path, times, kept):
    write_video(tmp_path / "a.mp4", (Picture(n, time, numbered_pixels(n)) for n, time in enumerate(times)))
    pictures = list(open_video(tmp_path / "a.mp4").pictures())
    assert numbers(pictures) == list(range(len(times)))
    assert [picture.time for picture in pictures] == pytest.approx(kept, abs=1e-4)


def test_another_size_is_letterboxed(tmp_path):
    with OverlayWriter(tmp_path / "a.mp4") as writer:
        writer.write(Picture(0, 0, grey()), Frame(0))
        writer.write(Picture(1, 1, grey((240, 120))), Frame(0, (block((40, 100, 80, 140), (240, 120)),)))
    pixels = open_video(tmp_path / "a.mp4").picture(1).pixels
    assert pixels[:, :44].max() < 12
    assert pixels[100, 80].tolist() == pytest.approx([100] * 3, abs=5)
    assert pixels[60, 80].tolist() == pytest.approx(60 + 0.4 * np.array(colour(1)), abs=12)


def test_a_frame_too_large_for_players_is_shrunk(tmp_path):
    write_video(tmp_path / "a.mp4", [Picture(0, 0, grey((64, 8192)))])
    assert open_video(tmp_path / "a.mp4").size == (32, 4096)


@pytest.mark.parametrize("fps", [2, 30000 / 1001, 240])
def test_the_rate_and_the_duration_follow_from_the_times(tmp_path, fps):
    write_video(tmp_path / "a.mp4", (Picture(n, n / fps, grey(SIZE)) for n in range(30)))
    with av.open(tmp_path / "a.mp4") as container:
        assert container.streams.video[0].average_rate == pytest.approx(fps, rel=1e-3)
        assert container.duration / av.time_base == pytest.approx(30 / fps, abs=1e-3)


def test_an_annotation_is_painted_over_the_objects(tmp_path):
    def stripe(canvas, frame):
        canvas[:, 40 * frame.index : 40 * frame.index + 16] = 255

    background = grey()
    with OverlayWriter(tmp_path / "a.mp4", stripe) as writer:
        for index in range(2):
            writer.write(Picture(index, index / 25, background), Frame(index, (block((30, 40, 90, 80)),)))
    first, second = (picture.pixels[70].min(axis=1) for picture in open_video(tmp_path / "a.mp4").pictures())
    assert min(first[8], second[48]) > 240
    assert max(first[48], second[8], background.max()) < 170


def test_a_trail_fades_and_ends_with_its_object(tmp_path):
    background = grey((120, 800))
    with OverlayWriter(tmp_path / "a.mp4") as writer:
        for index in range(22):
            box = (30 * index, 50, 30 * index + 20, 70)
            instances = (block(box, (120, 800)),) if index != 20 else ()
            writer.write(Picture(index, index / 10, background), Frame(index, instances))
    video = open_video(tmp_path / "a.mp4")
    ink = np.abs(video.picture(19).pixels[55:66].astype(int) - 100).max(axis=(0, 2))
    assert ink[60] < 10 < ink[200] < ink[520] - 30
    assert np.abs(video.picture(21).pixels[:, :600].astype(int) - 100).max() < 15
    assert (background == 100).all()


def test_a_failure_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a.mp4").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), OverlayWriter(tmp_path / "a.mp4") as writer:
        for index in range(10):
            writer.write(Picture(index, index, grey(SIZE)), Frame(index))
        raise KeyboardInterrupt
    with pytest.raises(MasktrailError, match="no frames"), OverlayWriter(tmp_path / "a.mp4"):
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("length", [1, 200], ids=["on closing", "midway"])
def test_a_full_disk(tmp_path, length):
    (tmp_path / ".a.mp4.partial").symlink_to("/dev/full")
    noise = np.random.default_rng(0).integers(0, 256, (length, *SIZE, 3), np.uint8)
    with pytest.raises(MasktrailError, match=r"a\.mp4 cannot be written: No space left"):
        write_video(tmp_path / "a.mp4", (Picture(n, n / 25, noise[n]) for n in range(length)))
    assert not list(tmp_path.iterdir())


def test_a_missing_folder(tmp_path):
    with pytest.raises(MasktrailError, match="cannot be written: No such file"):
        write_video(tmp_path / "gone" / "a.mp4", [Picture(0, 0, grey())])


def test_a_tiny_object_is_tinted_outlined_and_not_covered():
    drawn = draw(grey((720, 1280)), Frame(0, (block((600, 300, 611, 308), (720, 1280), 7),)))
    assert np.abs(drawn[300:308, 600:611] - (60 + 0.4 * np.array(colour(7)))).max() <= 1
    assert tuple(drawn[304, 599]) == tuple(drawn[308, 605]) == colour(7)
    rows, columns = np.nonzero((drawn != 100).any(axis=2))
    assert 265 < rows.min() < 285
    assert (rows.max(), np.ptp(columns) < 30) == (309, True)


def test_tags_shrink_in_a_crowd():
    size = (1080, 1920)
    crowd = tuple(block((50 * n, 900, 50 * n + 9, 909), size, n + 2) for n in range(35))
    alone, among = (
        (draw(grey(size), Frame(0, (block((600, 300, 611, 308), size), *others)))[:296] != 100).sum()
        for others in ((), crowd)
    )
    assert 0 < among < alone / 3


def test_a_box_without_a_mask_is_not_filled():
    drawn = draw(grey(), Frame(0, (Instance(2, (40.2, 50, 90, 99.7)),)))
    assert tuple(drawn[70, 39]) == tuple(drawn[100, 60]) == colour(2)
    assert (drawn[50:100, 40:90] == 100).all()


@given(
    st.tuples(st.integers(1, 60), st.integers(1, 60)),
    st.lists(st.floats(-1e12, 1e12), min_size=4, max_size=4).map(sorted),
    st.text(max_size=50),
    st.none() | st.floats(0, 1),
)
def test_anything_can_be_drawn(size, edges, label, cover):
    mask = None if cover is None else Mask.from_array(np.random.default_rng(0).random(size) < cover)
    pixels = grey(size)
    drawn = draw(pixels, Frame(0, (Instance(3, tuple(edges), mask, label),)))
    assert drawn.shape == pixels.shape
    assert (drawn != 100).any()
    assert (pixels == 100).all()


def test_nearby_ids_have_distinct_colours():
    colours = np.array([colour(object_id) for object_id in range(1, 11)])
    distances = np.linalg.norm(colours[:, None] - colours, axis=2)
    assert distances[np.triu_indices(10, 1)].min() > 50


@pytest.mark.parametrize(
    ("label", "is_written"),
    [("car", True), ("two\nlines", True), ("object", False), ("\U000f0000", False)],
    ids=["plain", "line break", "the default label", "in no font"],
)
def test_a_label_is_written_properly_or_not_at_all(label, is_written):
    assert tags.caption(1, label) == (f"1 {' '.join(label.split())}" if is_written else "1")
