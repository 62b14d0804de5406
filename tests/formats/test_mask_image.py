import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from masktrail.core import Mask, MasktrailError
from masktrail.formats import read, read_mask_image
from masktrail.formats.mask_image import PALETTE


def drawn(count=1, scale=1):
    """An index image of ellipses, of which the first two touch."""
    image = Image.new("L", (320 * scale, 200 * scale))
    for index, box in enumerate([(30, 40, 130, 150), (110, 60, 200, 170), (250, 20, 290, 70)][:count], 1):
        ImageDraw.Draw(image).ellipse([value * scale for value in box], index)
    return np.asarray(image)


def coloured(indices, colours):
    return Image.fromarray(np.array(colours, np.uint8)[indices])


def with_palette(indices, palette=PALETTE):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(palette)
    return image


def with_alpha(image, alpha):
    image.putalpha(alpha)
    return image


def grey(scale=1):
    return Image.fromarray(drawn(1, scale) * 255)


def smooth(image):
    return image.resize((320, 200), Image.Resampling.LANCZOS)


def noise():
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 320, 3), np.uint8))


BRIGHT = [(0, 0, 0), (255, 0, 0), (0, 200, 40), (250, 240, 20)]
VOC = np.frombuffer(PALETTE, np.uint8).reshape(-1, 3)
SHARP = {
    "palette": (3, lambda: with_palette(drawn(3))),
    "own palette": (3, lambda: with_palette(drawn(3), [0, 0, 0, 9, 9, 200, 90, 0, 0, 1, 2, 3])),
    "palette with white first": (1, lambda: with_palette(1 - drawn(), [255, 255, 255, 0, 0, 0])),
    "grey": (1, grey),
    "grey ids": (3, lambda: Image.fromarray(drawn(3))),
    "grey levels": (3, lambda: Image.fromarray(drawn(3) * 85)),
    "1-bit": (1, lambda: grey().convert("1")),
    "16-bit": (1, lambda: Image.fromarray(drawn().astype(np.uint16) * 65535)),
    "16-bit ids": (3, lambda: Image.fromarray(drawn(3).astype(np.uint16) * 1000)),
    "white in colour": (1, lambda: grey().convert("RGB")),
    "opaque alpha": (1, lambda: grey().convert("RGBA")),
    "colours": (3, lambda: coloured(drawn(3), BRIGHT)),
    "colours on white": (3, lambda: coloured(drawn(3), [(255, 255, 255), *BRIGHT[1:]])),
    "DAVIS colours": (3, lambda: coloured(drawn(3), VOC)),
    "black on nothing": (1, lambda: with_alpha(Image.new("RGB", (320, 200)), grey())),
    "cut-out": (1, lambda: with_alpha(noise(), grey())),
    "colours on nothing": (3, lambda: with_alpha(coloured(drawn(3), BRIGHT), Image.fromarray(drawn(3) > 0))),
}
SOFT = {
    "antialiased": (1, lambda: smooth(grey(4))),
    "feathered": (1, lambda: grey().filter(ImageFilter.GaussianBlur(4))),
    "enlarged": (1, lambda: smooth(grey().reduce(4))),
    "grey in a palette": (1, lambda: smooth(grey(4)).convert("P")),
    "soft alpha": (1, lambda: with_alpha(Image.new("RGB", (320, 200), "red"), smooth(grey(4)))),
    "one soft colour": (1, lambda: smooth(coloured(drawn(1, 4), BRIGHT))),
    "soft colours": (3, lambda: smooth(coloured(drawn(3, 4), BRIGHT))),
    "soft DAVIS colours": (3, lambda: smooth(coloured(drawn(3, 4), VOC))),
    "soft colours in a palette": (3, lambda: smooth(coloured(drawn(3, 4), BRIGHT)).quantize(64)),
    "blurred colours": (3, lambda: coloured(drawn(3), BRIGHT).filter(ImageFilter.GaussianBlur(1.5))),
}


def overlaps(image, count, file, **options):
    image.save(file, **options)
    masks = read_mask_image(file)
    assert len(masks) == count
    truth = [Mask.from_array(drawn(count) == index) for index in range(1, count + 1)]
    return [max(mask.iou(true) for mask in masks.values()) for true in truth]


@pytest.mark.parametrize("kind", SHARP)
def test_sharp_masks_are_read_exactly(kind, tmp_path):
    count, make = SHARP[kind]
    assert min(overlaps(make(), count, tmp_path / "mask.png")) == 1


@pytest.mark.parametrize("kind", SOFT)
def test_soft_edges_make_no_phantoms(kind, tmp_path):
    count, make = SOFT[kind]
    assert min(overlaps(make(), count, tmp_path / "mask.png")) > 0.92


@pytest.mark.parametrize("quality", [40, 75, 95])
@pytest.mark.parametrize("kind", ["grey", "white in colour", "colours", "DAVIS colours", "colours on white"])
def test_jpeg_makes_no_phantoms(kind, quality, tmp_path):
    count, make = SHARP[kind]
    assert min(overlaps(make(), count, tmp_path / "mask.jpg", quality=quality)) > 0.92


def test_255_is_object_one_in_grey_and_void_in_a_palette(tmp_path):
    grey().save(tmp_path / "grey.png")
    with_palette(np.where(drawn(2) == 2, 255, drawn(2) * 7)).save(tmp_path / "palette.png")
    assert list(read_mask_image(tmp_path / "grey.png")) == [1]
    assert list(read_mask_image(tmp_path / "palette.png")) == [7]
    [frame] = read(tmp_path / "palette.png")[0].frames
    assert [(item.id, item.crowd) for item in frame.instances] == [(7, False), (255, True)]


def test_a_colour_keeps_its_id_when_another_leaves(tmp_path):
    coloured(drawn(3), BRIGHT).save(tmp_path / "0.png")
    coloured(drawn(3), [BRIGHT[0], BRIGHT[0], *BRIGHT[2:]]).save(tmp_path / "1.png")
    first, second = ({item.box: item.id for item in frame.instances} for frame in read(tmp_path)[0].frames)
    assert len(second) == 2
    assert second.items() <= first.items()


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_photograph_is_refused(suffix, tmp_path):
    noise().filter(ImageFilter.GaussianBlur(1)).save(tmp_path / f"photo.{suffix}")
    with pytest.raises(MasktrailError, match="photograph"):
        read_mask_image(tmp_path / f"photo.{suffix}")


def test_a_broken_image_is_named(tmp_path):
    grey().save(file := tmp_path / "cut.png")
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(MasktrailError, match=r"cut\.png: not a readable image"):
        read_mask_image(file)
