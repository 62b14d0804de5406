import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from video.footage import SIZE, numbered_pixels, numbers

from masktrail.core import MasktrailError, MasktrailWarning, Span
from masktrail.video import image_files, open_video, read_image


def fill(folder, names):
    for number, name in enumerate(names):
        Image.fromarray(numbered_pixels(number)).save(folder / name)
    return folder


def test_a_folder_as_users_have_it(tmp_path):
    names = ["f1.png", "F2.JPG", "f03.bmp", "f10.webp", "f11 100%.tiff", "f100.jpeg"]
    fill(tmp_path, names)
    for stray in ["Thumbs.db", ".DS_Store", "._f1.png", "notes.txt", "f1.json"]:
        (tmp_path / stray).write_text("stray")
    (tmp_path / "old.png").mkdir()
    video = open_video(tmp_path)
    assert (video.name, video.length, video.size, video.live) == (tmp_path.name, 6, SIZE, False)
    assert [picture.name for picture in video.pictures()] == names
    assert numbers(video.pictures(Span(1, None, 2))) == [1, 3, 5]
    assert numbers(video.pictures_backwards(Span(0, 5, 3))) == [3, 0]
    assert video.picture(3).time == 3 / video.fps


@given(st.sets(st.integers(0, 10**12), max_size=8))
def test_numbers_in_names_sort_by_value(tmp_path_factory, values):
    folder = tmp_path_factory.mktemp("order")
    for value in values:
        (folder / f"cam2_{value}.png").touch()
    assert [path.name for path in image_files(folder)] == [f"cam2_{value}.png" for value in sorted(values)]


def test_one_image(tmp_path):
    video = open_video(fill(tmp_path, ["a%03d.png"]) / "a%03d.png")
    assert (video.name, video.length, video.picture(0).name) == ("a%03d", 1, "a%03d.png")


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_is_a_video(tmp_path, suffix):
    first, *rest = (Image.fromarray(numbered_pixels(number)) for number in range(5))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=100)
    assert numbers(open_video(tmp_path / f"a.{suffix}").pictures()) == list(range(5))


@pytest.mark.parametrize(
    ("name", "mode", "value", "rgb"),
    [
        ("grey.png", "L", 90, (90, 90, 90)),
        ("one-bit.png", "1", 1, (255, 255, 255)),
        ("16-bit.png", "I;16", 90 * 257, (90, 90, 90)),
        ("16-bit.tif", "I;16B", 90 * 257, (90, 90, 90)),
        ("16-bit.pgm", "I;16", 90 * 257, (90, 90, 90)),
        ("float.tif", "F", 0.2, (51, 51, 51)),
        ("palette.gif", "P", (10, 200, 30), (10, 200, 30)),
        ("opaque.png", "RGBA", (10, 200, 30, 255), (10, 200, 30)),
        ("clear.png", "RGBA", (10, 200, 30, 0), (0, 0, 0)),
        ("half-clear.png", "LA", (200, 128), (100, 100, 100)),
        ("print.jpg", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
    ],
)
def test_pixel_types(tmp_path, name, mode, value, rgb):
    Image.new(mode, (5, 3), value).save(tmp_path / name)
    pixels = read_image(tmp_path / name)
    assert (pixels.shape, pixels.dtype, pixels.flags.writeable) == ((3, 5, 3), np.uint8, True)
    assert pixels[1, 1].tolist() == pytest.approx(rgb, abs=1)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[274] = orientation
    Image.fromarray(numbered_pixels(5)).save(path, exif=exif.tobytes())
    video = open_video(path)
    with Image.open(path) as image:
        assert np.array_equal(video.picture(0).pixels, ImageOps.exif_transpose(image))
    assert video.size == video.picture(0).size == (SIZE[::-1] if orientation > 4 else SIZE)


def test_mixed_sizes_need_stills(tmp_path):
    Image.new("RGB", (10, 20)).save(fill(tmp_path, ["1.png", "3.png"]) / "2.png")
    with pytest.raises(MasktrailError, match=r"2\.png is 10x20 pixels, but 1\.png is 64x48"):
        open_video(tmp_path)
    video = open_video(tmp_path, stills=True)
    assert (video.size, [picture.size for picture in video.pictures()]) == (SIZE, [SIZE, (20, 10), SIZE])


def test_a_half_written_image_ends_the_video(tmp_path):
    half = fill(tmp_path, ["0.bmp", "1.bmp", "2.bmp"]) / "2.bmp"
    half.write_bytes(half.read_bytes()[:500])
    video = open_video(tmp_path)
    assert (numbers(video.pictures()), video.length) == ([0, 1], 2)
    assert f"breaks off at frame 2: {half} cannot be read" in video.broke_off


@pytest.mark.parametrize("kept_bytes", [0, 500])
@pytest.mark.parametrize("spoilt", [0, 1])
def test_a_spoilt_still_does_not_take_the_others_with_it(tmp_path, spoilt, kept_bytes):
    path = fill(tmp_path, ["0.bmp", "1.bmp", "2.bmp"]) / f"{spoilt}.bmp"
    path.write_bytes(path.read_bytes()[:kept_bytes])
    video = open_video(tmp_path, stills=True)
    with pytest.warns(MasktrailWarning, match=rf"{spoilt}\.bmp .* it is left out"):
        assert [picture.index for picture in video.pictures()] == [1 - spoilt, 2]
    assert (video.size, video.length, video.broke_off) == (SIZE, 3, None)


def test_a_frame_that_is_no_image_is_named_and_not_skipped(tmp_path):
    (fill(tmp_path, ["0.png", "2.png"]) / "1.png").write_text("lost")
    with pytest.raises(MasktrailError, match=r"1\.png is not an image"):
        open_video(tmp_path)
