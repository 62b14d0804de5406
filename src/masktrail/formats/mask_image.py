"""An image in which each object has its own index, grey level or colour."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask, MasktrailError, Size
from masktrail.formats.files import at
from masktrail.formats.soft_edges import Keys, harden, is_soft, runs, unpack

if TYPE_CHECKING:
    from PIL.Image import Image

VOID = 255

# The PASCAL VOC palette, which DAVIS uses: an index's bits are dealt to red, green and blue from the top down.
PALETTE = bytes(
    sum((index >> 3 * bit + channel & 1) << 7 - bit for bit in range(3))
    for index in range(256)
    for channel in range(3)
)
_PALETTE_IDS = {int.from_bytes(PALETTE[3 * i : 3 * i + 3], "little"): i for i in range(1, VOID + 1)}


def read_mask_image(path: str | Path) -> dict[int, Mask]:
    """The objects in a mask image by id, without its void pixels."""
    return MaskReader().read(Path(path))[1]


@contextmanager
def opened_image(path: Path) -> Iterator["Image"]:
    from PIL import Image

    try:
        with at(path), Image.open(path) as image:
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or f"not a readable image ({error})"
        raise MasktrailError(f"{path}: {reason}") from error


class MaskReader:
    """Reads the masks of one video, so that a colour keeps its id from frame to frame."""

    def __init__(self) -> None:
        self._ids: dict[int, int] = {}

    def read(self, path: Path) -> tuple[Size, dict[int, Mask], Mask | None]:
        """The image's size, its objects by id, and its void pixels if it has any."""
        from PIL import ImageOps

        with opened_image(path) as image:
            lossy = image.format in ("JPEG", "MPO")
            ImageOps.exif_transpose(image, in_place=True)
            size = image.height, image.width
            if image.mode == "P" and not _is_soft_grey_palette(image):
                masks = _split(np.asarray(image))
                return size, masks, masks.pop(VOID, None)
            keys, coloured = _keys(image)
            soft = keys.dtype != np.int32 and (is_soft(keys) or (lossy and unpack(keys.max()).max() > 64))
            keys = harden(keys) if soft else keys
            if coloured and keys.all():
                keys = np.where(keys == _commonest_on_border(keys), 0, keys)
            masks = _split(keys)
            if lossy and not soft and len(masks) > 1:
                raise ValueError("JPEG has blurred the ids in this mask; save it as PNG")
        objects: dict[int, Mask] = {}
        for key, mask in masks.items():
            id_ = self._id(key, coloured, soft, masks)
            objects[id_] = objects[id_] | mask if id_ in objects else mask
        return size, dict(sorted(objects.items())), None

    def _id(self, key: int, coloured: bool, soft: bool, present: dict[int, Mask]) -> int:
        if soft and not coloured:
            key = 255 if len(present) == 1 or key > 224 else key
        known = [*self._ids, *(_PALETTE_IDS if coloured and key not in self._ids else ())]
        if soft and known:
            distances = np.abs(unpack(np.array(known)) - unpack(np.array(key))).max(axis=1)
            key = known[distances.argmin()] if distances.min() <= 24 else key
        if key not in self._ids:
            own = {
                k: _PALETTE_IDS.get(k) if coloured else k
                for k in (*present, key)
                if k not in (255, 65535) or coloured
            }
            wanted, taken = own.get(key), set(self._ids.values())
            if wanted is None or wanted in taken:
                wanted = next(id_ for id_ in count(1) if id_ not in taken and id_ not in own.values())
            self._ids[key] = wanted
        return self._ids[key]


def _keys(image: "Image") -> tuple[Keys, bool]:
    """A number for each pixel's colour, and whether they are colours. Ids past 8 bits come as int32."""
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return np.asarray(image.convert("L")), False
    if image.mode.startswith(("I", "F")):
        wide = np.asarray(image)
        if image.mode == "F" and wide.max() <= 1:
            return (wide * 255).astype(np.uint8), False
        narrow = (wide // 257).astype(np.uint8)
        return (narrow if wide.max() > 60_000 and is_soft(narrow) else wide.astype(np.int32)), False
    pixels = np.asarray(image.convert("RGBA"))
    keys = pixels.view("<u4")[..., 0] & 0xFFFFFF
    alpha = pixels[..., 3]
    if alpha.min() < alpha.max() / 2 or not alpha.any():
        opaque = alpha > alpha.max() / 2
        if not _is_painted(keys[opaque]):
            return opaque.astype(np.uint8) * 255, False
        keys = np.where(opaque, keys, 0)
    if (pixels[..., 0] == pixels[..., 1]).all() and (pixels[..., 1] == pixels[..., 2]).all():
        return keys.astype(np.uint8), False
    return keys, True


def _is_painted(colours: Keys) -> bool:
    """Whether what is opaque has several flat colours, and so is neither one shape nor cut from a photograph."""
    counts = np.sort(np.unique(colours, return_counts=True)[1])[::-1]
    return (
        len(counts) > 1
        and bool(np.mean(colours[1:] == colours[:-1]) > 0.7)
        and counts[:32].sum() > 0.9 * colours.size
    )


def _is_soft_grey_palette(image: "Image") -> bool:
    """PNG optimisers store a soft grey mask with a palette, whose indices are then not ids."""
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    if len(palette) < 3 or (palette != palette[:, :1]).any():
        return False
    return is_soft(np.asarray(image.convert("L")))


def _commonest_on_border(keys: Keys) -> int:
    values, counts = np.unique(
        np.concatenate([keys[0], keys[-1], keys[:, 0], keys[:, -1]]), return_counts=True
    )
    return int(values[counts.argmax()])


def _split(keys: NDArray[np.integer]) -> dict[int, Mask]:
    """The mask of every key but 0, in one pass over the pixels however many objects there are."""
    flat = keys.T.ravel()
    starts, stops = runs(flat)
    order = np.argsort(flat[starts], kind="stable")
    values, firsts = np.unique(flat[starts][order], return_index=True)
    edges = np.split(np.stack([starts, stops], axis=1)[order].astype(np.int32), firsts[1:])
    size = keys.shape[0], keys.shape[1]
    return {int(key): Mask(size, own.ravel()) for key, own in zip(values, edges, strict=True) if key > 0}
