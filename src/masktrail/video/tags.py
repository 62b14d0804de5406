"""The small coloured plate that names an object."""

import unicodedata
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from masktrail.core.frame import DEFAULT_LABEL

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

_LONGEST_LABEL = 32
_TRIAL_HEIGHT = 12
# More than a frame has objects, or each plate would be drawn anew in every frame.
_KEPT = 4096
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


@lru_cache(maxsize=_KEPT)
def caption(object_id: int, label: str) -> str:
    """The id, and the label unless it is the default or no font at hand can write it."""
    words = _one_line(label)
    if len(words) > _LONGEST_LABEL:
        words = words[: _LONGEST_LABEL - 3] + "..."
    is_written = words and label != DEFAULT_LABEL and _font_for(words, _TRIAL_HEIGHT)
    return f"{object_id} {words}" if is_written else str(object_id)


@lru_cache(maxsize=_KEPT)
def plate(text: str, rgb: tuple[int, int, int], text_height: int) -> NDArray[np.uint8]:
    """RGB pixels that show `text` on the colour `rgb`."""
    text = _one_line(text)
    font = _font_for(text, text_height) or ImageFont.load_default(text_height)
    size = round(font.getlength(text) + 0.5 * text_height), round(1.3 * text_height)
    image = Image.new("RGB", size, rgb)
    ink = "black" if 0.3 * rgb[0] + 0.59 * rgb[1] + 0.11 * rgb[2] > 125 else "white"
    ImageDraw.Draw(image).text((size[0] / 2, text_height), text, ink, font, anchor="ms")
    return np.asarray(image)


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _font_for(text: str, height: int) -> Font | None:
    """The first font that has every character."""
    fonts = filter(None, (_font(name, height) for name in _FONTS))
    return next((font for font in fonts if all(_has(font, each) for each in text.replace(" ", ""))), None)


@lru_cache(maxsize=_KEPT)
def _has(font: Font, character: str) -> bool:
    """A character that a font lacks comes out like any other that it lacks."""
    return bytes(font.getmask(character)) != bytes(font.getmask(_IN_NO_FONT))


@cache
def _font(name: str | None, height: int) -> Font | None:
    try:
        return ImageFont.truetype(name, height) if name else ImageFont.load_default(height)
    except OSError:
        return None
