"""A binary mask, kept as runs so that its cost follows its outline and not the frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core import rle


@dataclass(frozen=True, eq=False, slots=True)
class Mask:
    """The pixels of one object in a frame of `size` (height, width).

    `edges` is int32 and strictly rising: the start and stop of each run of object pixels in turn, as offsets
    into the frame read column by column, which is the order of COCO's run-length encoding.
    """

    size: tuple[int, int]
    edges: NDArray[np.int32]

    @classmethod
    def from_array(cls, pixels: ArrayLike) -> "Mask":
        """From a whole frame (height, width) in which the object is not zero."""
        array = np.asarray(pixels)
        if array.ndim != 2:
            raise ValueError(f"a mask has the shape (height, width), not {array.shape}")
        return cls.from_crop(array, 0, 0, array.shape)

    @classmethod
    def from_crop(cls, pixels: NDArray[Any], x0: int, y0: int, size: tuple[int, int]) -> "Mask":
        """From a part of the frame, lying wholly inside it, whose top-left pixel is (`x0`, `y0`)."""
        size = int(size[0]), int(size[1])
        used_rows = np.flatnonzero(pixels.any(axis=1))
        if not used_rows.size:
            return cls(size, np.empty(0, np.int32))
        band = pixels[used_rows[0] : used_rows[-1] + 1]
        used_columns = np.flatnonzero(band.any(axis=0))
        tight = band[:, used_columns[0] : used_columns[-1] + 1]
        padded = np.zeros((tight.shape[1], tight.shape[0] + 2), bool)
        padded[:, 1:-1] = tight.T
        columns, rows = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), tight.shape[0] + 1)
        return cls(size, _joined((columns + x0 + used_columns[0]) * size[0] + rows + y0 + used_rows[0]))

    @classmethod
    def from_rle(cls, size: tuple[int, int], counts: str | list[int]) -> "Mask":
        """From COCO run lengths, compressed or not. Raises ValueError unless they fill the frame exactly."""
        size = int(size[0]), int(size[1])
        lengths = rle.decompress(counts) if isinstance(counts, str) else np.asarray(counts, np.int64)
        if lengths.ndim != 1 or (lengths < 0).any() or lengths.sum() != size[0] * size[1]:
            raise ValueError(f"the run lengths do not fill a frame of {size[1]}x{size[0]} pixels")
        return cls(size, _joined(np.cumsum(lengths[: lengths.size // 2 * 2])))

    def run_lengths(self) -> NDArray[np.int64]:
        """COCO's uncompressed counts: background and object in turn, starting with background."""
        lengths = np.diff(np.concatenate([[0], self.edges, [self.size[0] * self.size[1]]]))
        return lengths if lengths[-1] else lengths[:-1]

    def to_rle(self) -> dict[str, Any]:
        """COCO's compressed form, `{"size": [height, width], "counts": str}`."""
        return {"size": list(self.size), "counts": rle.compress(self.run_lengths())}

    @property
    def area(self) -> int:
        """The number of pixels."""
        return int((self.edges[1::2] - self.edges[::2]).sum())

    @property
    def box(self) -> tuple[int, int, int, int]:
        """The tight box x0, y0, x1, y1, far edges excluded. All zero for an empty mask."""
        if not self.edges.size:
            return 0, 0, 0, 0
        first_column, first_row = np.divmod(self.edges[::2], self.size[0])
        last_column, last_row = np.divmod(self.edges[1::2] - 1, self.size[0])
        wraps = (first_column != last_column).any()
        y0, y1 = (0, self.size[0]) if wraps else (int(first_row.min()), int(last_row.max()) + 1)
        return int(first_column[0]), y0, int(last_column[-1]) + 1, y1

    def crop(self, box: tuple[int, int, int, int] | None = None) -> NDArray[np.bool_]:
        """The pixels (rows, columns) inside `box`, which lies in the frame. By default, the tight box."""
        x0, y0, x1, y1 = box or self.box
        columns, rows = np.divmod(self.edges, self.size[0])
        total = (x1 - x0) * (y1 - y0)
        edges = np.clip((columns - x0) * (y1 - y0) + np.clip(rows - y0, 0, y1 - y0), 0, total)
        lengths = np.diff(np.concatenate([[0], edges, [total]]))
        flat = np.repeat(np.arange(lengths.size) % 2 == 1, lengths)
        return np.ascontiguousarray(flat.reshape(x1 - x0, y1 - y0).T)

    def to_array(self) -> NDArray[np.bool_]:
        """The whole frame (height, width)."""
        pixels = np.zeros(self.size, bool)
        x0, y0, x1, y1 = box = self.box
        pixels[y0:y1, x0:x1] = self.crop(box)
        return pixels

    def covers(self, point: tuple[float, float]) -> bool:
        """Whether the pixel at x, y is part of the object."""
        return bool(np.searchsorted(self.edges, int(point[0]) * self.size[0] + int(point[1]), "right") % 2)

    def __and__(self, other: "Mask") -> "Mask":
        return self._combine(other, np.logical_and)

    def __or__(self, other: "Mask") -> "Mask":
        return self._combine(other, np.logical_or)

    def __sub__(self, other: "Mask") -> "Mask":
        return self._combine(other, np.greater)

    def iou(self, other: "Mask") -> float:
        """Intersection over union; 1 if both masks are empty."""
        shared = (self & other).area
        union = self.area + other.area - shared
        return shared / union if union else 1.0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mask) and self.size == other.size and np.array_equal(self.edges, other.edges)

    def __hash__(self) -> int:
        return hash((self.size, self.edges.tobytes()))

    def __repr__(self) -> str:
        return f"Mask(size={self.size}, box={self.box}, area={self.area})"

    def _combine(self, other: "Mask", rule: np.ufunc) -> "Mask":
        if self.size != other.size:
            raise ValueError(f"masks of sizes {self.size} and {other.size} cannot be combined")
        edges = np.sort(np.concatenate([self.edges, other.edges]))
        # A pixel is inside a mask when an odd number of its edges lie at or before the pixel.
        inside = rule(*(np.searchsorted(mask.edges, edges, "right") & 1 for mask in (self, other)))
        return Mask(self.size, edges[np.diff(inside, prepend=False)])


def _joined(edges: NDArray[np.integer]) -> NDArray[np.int32]:
    """Cancel equal edges in pairs: they bound an empty run, or lie between two runs that touch."""
    if (edges[1:] == edges[:-1]).any():
        values, repeats = np.unique(edges, return_counts=True)
        edges = values[repeats % 2 == 1]
    return edges.astype(np.int32)
