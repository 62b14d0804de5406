"""Each object cut out of each frame, as a PNG that is transparent around its mask."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from masktrail.core import Clip, Instance, Picture
from masktrail.formats.files import Namer, distinct, safe_name, stem
from masktrail.formats.footage import with_pictures
from masktrail.formats.losses import Losses
from masktrail.formats.png import save_png
from masktrail.formats.saving import Background


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    """A video gets a folder for each object; stills get one for each class."""
    with Background() as background:
        for clip, name in zip(clips, distinct(clip.name for clip in clips), strict=True):
            namer = Namer()
            for frame, picture in with_pictures(clip):
                frame_name = namer(stem(frame))
                for item in frame.instances:
                    if clip.still:
                        file = path / safe_name(item.label) / f"{name}-{item.id}.png"
                    else:
                        home = path if len(clips) == 1 else path / name
                        file = home / safe_name(f"{item.id}-{item.label}") / f"{frame_name}.png"
                    if (image := _cut(item, picture)) is None:
                        losses.note("an object with no pixel in the frame has no cut-out", clip, frame)
                        continue
                    file.parent.mkdir(parents=True, exist_ok=True)
                    background.run(save_png, image, file)


def _cut(item: Instance, picture: Picture) -> Image.Image | None:
    """A box without a mask is opaque throughout."""
    x0, y0, x1, y1 = item.mask.box if item.mask else (max(value, 0) for value in item.box)
    pixels = picture.pixels[math.floor(y0) : math.ceil(y1), math.floor(x0) : math.ceil(x1)]
    if not pixels.size:
        return None
    rgba = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    # The colours go with the alpha, or the surroundings would show in any viewer that ignores it.
    return Image.fromarray(rgba * item.mask.crop()[..., None] if item.mask else rgba)
