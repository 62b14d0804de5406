"""The small coloured plate that names an object."""

import unicodedata
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from masktrail.core.frame import DEFAULT_LABEL

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

_LONGEST_LABEL = 32
# Fonts that come with Linux, macOS and Windows. None is Pillow's own, which has little more than ASCII.
_FONTS = (
    "DejaVuSans-Bold.ttf",
    "Arial Bold.ttf",
    "arialbd.ttf",
    "NotoSans-Bold.ttf",
    None,
    "NotoSansCJK-Bold.ttc",
    "wqy-microhei.ttc",
    "Arial Unicode.ttf",
    "msyh.ttc",
    "malgun.ttf",
)
_IN_NO_FONT = "\U0010fffd"


@lru_cache(maxsize=1024)
def tag(object_id: int, label: str, rgb: tuple[int, int, int], text_height: int) -> NDArray[np.uint8]:
    """RGB pixels that show the id, and the label unless it is the default or no font at hand can write it."""
    words = " ".join(unicodedata.normalize("NFC", label).split())
    if len(words) > _LONGEST_LABEL:
        words = words[: _LONGEST_LABEL - 3] + "..."
    font = None if label == DEFAULT_LABEL else _font_for(words, text_height)
    text = f"{object_id} {words}".strip() if font else str(object_id)
    font = font or _font_for("", text_height)
    assert font is not None
    size = round(font.getlength(text) + 0.5 * text_height), round(1.3 * text_height)
    plate = Image.new("RGB", size, rgb)
    ink = "black" if 0.3 * rgb[0] + 0.59 * rgb[1] + 0.11 * rgb[2] > 125 else "white"
    ImageDraw.Draw(plate).text((size[0] / 2, text_height), text, ink, font, anchor="ms")
    return np.asarray(plate)


@lru_cache(maxsize=1024)
def _font_for(text: str, height: int) -> Font | None:
    """The first font that has every character: one that it lacks comes out like any other that it lacks."""
    for name in _FONTS:
        if font := _font(name, height):
            missing = bytes(font.getmask(_IN_NO_FONT))
            if all(bytes(font.getmask(character)) != missing for character in set(text) - {" "}):
                return font
    return None


@cache
def _font(name: str | None, height: int) -> Font | None:
    try:
        return ImageFont.truetype(name, height) if name else ImageFont.load_default(height)
    except OSError:
        return None
