"""Close-ups of the worst cases: the truth on the left and the prediction on the right."""

import base64
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Frame, Instance, Mask, MasktrailError, MasktrailWarning
from masktrail.metrics.pairing import aligned
from masktrail.metrics.presentation import Case
from masktrail.video import draw, open_video

_WIDTH, _HEIGHT = 264, 198
_NARROWEST_VIEW = 96


def thumbnails(cases: Sequence[Case]) -> list[tuple[Case, str | None]]:
    """Each case with a JPEG as a data URL, or with None where its frames are not at hand."""
    pictures = {}
    for pair in {id(case.pair): case.pair for case in cases}.values():
        side = next((side for side, clip in enumerate(pair) if clip.media), 0)
        if (media := pair[side].media) is None:
            continue
        own = [case for case in cases if case.pair is pair]
        last = max(case.frame for case in own)
        try:
            video = open_video(media, stills=True)
            for wanted, found, _ in aligned(*pair):
                if wanted and found:
                    for case in (case for case in own if case.frame == wanted.index):
                        pixels = video.picture((wanted, found)[side].index).pixels
                        pictures[id(case)] = _thumbnail(case, (wanted, found), pixels, media)
                    if wanted.index >= last:
                        break
        except MasktrailError as error:
            warnings.warn(f"the report lacks pictures: {error}", MasktrailWarning, stacklevel=2)
    return [(case, pictures.get(id(case))) for case in cases]


def _thumbnail(case: Case, frames: tuple[Frame, Frame], pixels: NDArray[np.uint8], media: Path) -> str:
    if any(each.size not in (None, pixels.shape[:2]) for each in frames):
        raise MasktrailError(f"{media} is not the size of its labels")
    shown = [
        [instance for instance in each.instances if instance.id == id]
        for each, id in zip(frames, (case.truth_id, case.predicted_id), strict=True)
    ]
    view = _view(shown[0] + shown[1], pixels.shape[0], pixels.shape[1])
    # Where nothing matched, what that side has nearby shows why.
    shown = [own or list(each.instances) for own, each in zip(shown, frames, strict=True)]
    left, right = (_panel(pixels, view, instances) for instances in shown)
    joined = np.hstack([left, np.full((left.shape[0], 4, 3), 255, np.uint8), right])
    jpeg = cv2.imencode(".jpg", joined[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _view(instances: list[Instance], height: int, width: int) -> tuple[int, int, int, int]:
    """A box around the instances that lies in the frame and, if it can, has the panel's shape."""
    boxes = np.array([instance.box for instance in instances] or [(0, 0, width, height)])
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    zoom = max(1.6 * ((high - low) / (_WIDTH, _HEIGHT)).max(), _NARROWEST_VIEW / _WIDTH)
    extent = np.minimum(np.ceil(zoom * np.array([_WIDTH, _HEIGHT])), (width, height))
    corner = np.clip((low + high - extent) // 2, 0, (width, height) - extent)
    x0, y0, x1, y1 = map(int, [*corner, *corner + extent])
    return x0, y0, x1, y1


def _panel(
    pixels: NDArray[np.uint8], view: tuple[int, int, int, int], instances: list[Instance]
) -> NDArray[np.uint8]:
    """Objects are drawn after scaling, so that lines and tags look the same at any zoom."""
    x0, y0, x1, y1 = view
    scale = min(_WIDTH / (x1 - x0), _HEIGHT / (y1 - y0))
    size = max(round(scale * (x1 - x0)), 1), max(round(scale * (y1 - y0)), 1)
    scaled = []
    for instance in instances:
        left, top, right, bottom = (scale * (edge - view[i % 2]) for i, edge in enumerate(instance.box))
        if right > 0 and bottom > 0 and left < size[0] and top < size[1]:
            mask = instance.mask and Mask.from_array(
                cv2.resize(
                    instance.mask.crop(view).view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT
                )
            )
            scaled.append(replace(instance, box=(left, top, right, bottom), mask=mask))
    smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return draw(cv2.resize(pixels[y0:y1, x0:x1], size, interpolation=smoothing), Frame(0, tuple(scaled)))
