"""An image in which each object has its own index, grey level or colour."""

from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from masktrail.core import Instance, Mask, MasktrailError, Size
from masktrail.formats.files import at
from masktrail.formats.limits import frame_size
from masktrail.formats.png import model_labelled_ids
from masktrail.formats.soft_edges import Keys, harden, is_soft, unpack

VOID = 255

# The PASCAL VOC palette, as in DAVIS: an index's bits are dealt to red, green and blue from the top down.
PALETTE = bytes(
    sum((index >> 3 * bit + channel & 1) << 7 - bit for bit in range(3))
    for index in range(256)
    for channel in range(3)
)
_PALETTE_IDS = {int.from_bytes(PALETTE[3 * i : 3 * i + 3], "little"): i for i in range(1, VOID + 1)}


def read_mask_image(path: str | Path) -> dict[int, Mask]:
    """The objects in a mask image by id, without its void pixels."""
    return {item.id: item.mask for item in MaskReader().read(Path(path))[1] if item.mask and not item.crowd}


class MaskReader:
    """Reads the masks of one video, so that a colour keeps its id from frame to frame."""

    def __init__(self) -> None:
        self._ids: dict[int, int] = {}

    def read(self, path: Path) -> tuple[Size, list[Instance]]:
        """The image's size and its objects. Void pixels are a crowd."""
        try:
            with at(path), Image.open(path) as image:
                frame_size(image.height, image.width)
                lossy, drawn = image.format in ("JPEG", "MPO"), model_labelled_ids(image)
                ImageOps.exif_transpose(image, in_place=True)
                indexed = image.mode == "P" and _holds_ids(image)
                masks = _split(np.asarray(image)) if indexed else self._by_colour(image, lossy)
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            reason = getattr(error, "strerror", None) or f"not a readable image ({error})"
            raise MasktrailError(f"{path}: {reason}") from error
        void = masks.pop(VOID, None) if indexed else None
        instances = [
            Instance(id_, mask.box, mask, model_labelled=id_ in drawn) for id_, mask in masks.items()
        ]
        crowds = [Instance(VOID, void.box, void, "void", crowd=True)] if void else []
        return (image.height, image.width), instances + crowds

    def _by_colour(self, image: Image.Image, lossy: bool) -> dict[int, Mask]:
        keys, coloured = _keys(image)
        soft = keys.dtype != np.int32 and (is_soft(keys) or (lossy and unpack(keys.max()).max() > 64))
        keys = harden(keys, lossy) if soft else keys
        if coloured and keys.all():
            keys = np.where(keys == _commonest_on_border(keys), 0, keys)
        masks = _split(keys)
        if lossy and not soft and len(masks) > 1:
            raise ValueError("JPEG has blurred the ids in this mask; save it as PNG")
        objects: dict[int, Mask] = {}
        for key, mask in masks.items():
            id_ = self._id(key, coloured, soft, masks)
            objects[id_] = objects[id_] | mask if id_ in objects else mask
        return dict(sorted(objects.items()))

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


def _keys(image: Image.Image) -> tuple[Keys, bool]:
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
    """Whether what is opaque has several flat colours, unlike one shape or a piece of a photograph."""
    counts = np.sort(np.unique(colours, return_counts=True)[1])[::-1]
    return (
        len(counts) > 1
        and bool(np.mean(colours[1:] == colours[:-1]) > 0.7)
        and counts[:32].sum() > 0.9 * colours.size
    )


def _holds_ids(image: Image.Image) -> bool:
    """Whether a palette's indices are ids. Editors and optimisers deal them out to colours in any order."""
    palette = bytes(image.getpalette() or [])
    if palette[:9] == PALETTE[: min(len(palette), 9)]:
        return True
    usual = _commonest_on_border(np.asarray(image))
    black = any(palette[:3]) and not any(palette[3 * usual : 3 * usual + 3])
    if usual and (black or image.has_transparency_data):
        return False
    grey = palette[::3] == palette[1::3] == palette[2::3]
    return not ((grey or len(image.getcolors() or ()) > 16) and is_soft(_keys(image)[0]))


def _commonest_on_border(keys: Keys) -> int:
    values, counts = np.unique(
        np.concatenate([keys[0], keys[-1], keys[:, 0], keys[:, -1]]), return_counts=True
    )
    return int(values[counts.argmax()])


def _split(keys: NDArray[np.integer]) -> dict[int, Mask]:
    """The mask of every key but 0, in one pass over the pixels however many objects there are."""
    height, width = keys.shape
    # Runs go down the columns, but comparing whole rows is far quicker than turning the image over.
    rows, columns = np.divmod(np.flatnonzero(keys[1:] != keys[:-1]), width)
    wraps = np.flatnonzero(keys[0, 1:] != keys[-1, :-1]) + 1
    starts = np.sort(np.concatenate([[0], columns * height + rows + 1, wraps * height]))
    run_keys = keys[starts % height, starts // height]
    order = np.argsort(run_keys, kind="stable")
    values, firsts = np.unique(run_keys[order], return_index=True)
    spans = np.column_stack([starts, np.append(starts[1:], keys.size)])
    edges = np.split(spans[order].astype(np.int32), firsts[1:])
    return {
        int(key): Mask((height, width), own.ravel())
        for key, own in zip(values, edges, strict=True)
        if key > 0
    }
