"""A pretrained detector without state: pixels in, boxes and class scores out."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import MasktrailError, Size
from masktrail.models.findings import Findings
from masktrail.models.hub import Checkpoint
from masktrail.runtime import Graph, Runtime

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
TILE = 640

_PROCESSOR = "preprocessor_config.json"
_SOFTMAX_MODELS = "detr", "table-transformer", "yolos"
"""These give high scores to much that is wrong. Their successors score each class apart, and lower."""
_STRIDE = 32
_AREA = 576 * 768, 800 * 1066
"""DETR is shown twice a picture's pixels, within the range that it was trained on. More finds little more."""
_LONGEST_SIDE = 1344


class HubDetector:
    """Any checkpoint of transformers' `AutoModelForObjectDetection`. One thread may use it at a time."""

    draws_masks = gives_embeddings = False
    tile = TILE

    def __init__(self, model: str | Path, runtime: Runtime) -> None:
        checkpoint = Checkpoint.find(model, _PROCESSOR)
        config = checkpoint.config
        if not any(name.endswith("ForObjectDetection") for name in config.get("architectures") or ()):
            raise MasktrailError(f"model {model} is not an object detector")
        try:
            processor = json.loads((checkpoint.folder / _PROCESSOR).read_bytes())
            self._size, self._stretch = _fixed_size(config, processor)
            mean, deviation = _levels(processor)
            # transformers leaves the names out of the file if they are its two defaults.
            names = config.get("id2label", {"0": "LABEL_0", "1": "LABEL_1"})
            self.labels = tuple(str(names.get(str(row), "N/A")) for row in range(len(names)))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise MasktrailError(f"the settings of model {model} cannot be read: {error!r}") from error

        self.min_score = 0.9 if config["model_type"] in _SOFTMAX_MODELS else 0.5

        def build() -> dict[str, Graph]:
            from masktrail.models.detector import graphs

            return graphs.build(checkpoint, self._size, mean, deviation)

        key = checkpoint.key(Path(__file__).parent / "graphs", variant=(self._size, mean, deviation))
        # Loaded on first use, so that a mistyped class is refused at once.
        self._load = cache(lambda: runtime.load(key, build))
        self._runtime = runtime

    def above(self, score: float) -> Self:
        return self

    def find(self, pixels: NDArray[np.uint8]) -> Findings:
        """One finding for each of the model's queries, in the coordinates of `pixels`, uint8 RGB."""
        height, width = pixels.shape[:2]
        rows, columns = self._scaled(height, width)
        shrinks = rows * 1.5 < height
        scaled = cv2.resize(
            pixels, (columns, rows), None, 0, 0, cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )
        canvas = self._size or (rows, columns)
        padded = cv2.copyMakeBorder(
            scaled, 0, canvas[0] - rows, 0, canvas[1] - columns, cv2.BORDER_CONSTANT, value=(124, 116, 104)
        )
        steps = self._load()
        outputs = steps["look"](padded[None])
        if "read" in steps:
            outputs = steps["read"](*outputs)
        logits, boxes = (self._runtime.read(output)[0].astype(np.float64) for output in outputs)
        if logits.shape[1] > len(self.labels):  # The last column stands for no object.
            scores = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))[:, :-1]
        else:
            scores = np.exp(-np.logaddexp(0, -logits))
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        corners *= (canvas[1] * width / columns, canvas[0] * height / rows) * 2
        return Findings(corners.clip(0, (width, height) * 2), scores)

    def _scaled(self, height: int, width: int) -> Size:
        """The size at which the model sees a picture."""
        if self._size is None:
            area = min(max(2 * height * width, _AREA[0]), _AREA[1])
            scale = min(math.sqrt(area / (height * width)), _LONGEST_SIDE / max(height, width))
            rows, columns = (_STRIDE * max(round(side * scale / _STRIDE), 2) for side in (height, width))
            return rows, columns
        if self._stretch:
            return self._size
        scale = min(self._size[0] / height, self._size[1] / width)
        return max(round(height * scale), 1), max(round(width * scale), 1)


def _fixed_size(config: dict[str, Any], processor: dict[str, Any]) -> tuple[Size | None, bool]:
    """The one size of input that the model gets, if any, and whether pictures are stretched to it."""
    size = processor["size"]
    if isinstance(size, int):
        size = {"shortest_edge": size}
    if "height" in size:
        return (int(size["height"]), int(size["width"])), True
    if "max_height" in size:
        return (int(size["max_height"]), int(size["max_width"])), False
    if config["model_type"] == "detr" and config.get("position_embedding_type") != "learned":
        return None, False
    side = int(size["shortest_edge"])
    return (side, min(side * 4 // 3, int(size.get("longest_edge") or 2 * side))), False


def _levels(processor: dict[str, Any]) -> tuple[list[float], list[float]]:
    """What the model takes from each channel of 0 to 255, and what it then divides by."""
    white = 1 / processor.get("rescale_factor", 1 / 255) if processor.get("do_rescale", True) else 1.0
    if not processor.get("do_normalize", True):
        return [0.0] * 3, [white] * 3
    return [white * x for x in processor["image_mean"]], [white * x for x in processor["image_std"]]
