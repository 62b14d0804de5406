"""The peer of `detect`: transformers' detector on every frame, a tracker from `trackers`, and SAM 2.1."""

from collections.abc import Iterable, Sequence

import numpy as np
import supervision
import torch
import trackers
from numpy.typing import NDArray
from transformers import AutoImageProcessor, AutoModelForObjectDetection, Sam2Model, Sam2Processor, logging

from masktrail.core import Frame, Instance, Picture
from masktrail.detect.tiling import Tile
from masktrail.models.detector import DEFAULT_DETECTOR
from masktrail.models.sam2 import DEFAULT_MODEL

TRACKERS = (
    "SORTTracker",
    "ByteTrackTracker",
    "OCSORTTracker",
    "BoTSORTTracker",
    "CBIoUTracker",
    "McByteTracker",
)
THRESHOLDS = 0.1, 0.9, 0.95, 0.98, 0.99
_BOXES_AT_ONCE = 16

logging.set_verbosity_error()
logging.disable_progress_bar()


class Peer:
    def __init__(self, classes: Sequence[str], dtype: torch.dtype) -> None:
        self._dtype = dtype
        self._processor = AutoImageProcessor.from_pretrained(DEFAULT_DETECTOR)
        self._detector = AutoModelForObjectDetection.from_pretrained(DEFAULT_DETECTOR, dtype=dtype)
        self._classes = [self._detector.config.label2id[name] for name in classes]
        self._sam_processor = Sam2Processor.from_pretrained(DEFAULT_MODEL)
        self._sam = Sam2Model.from_pretrained(DEFAULT_MODEL, dtype=dtype)

    @torch.inference_mode()
    def detect(self, pixels: NDArray[np.uint8], views: Sequence[Tile]) -> supervision.Detections:
        found = []
        for x0, y0, x1, y1 in views:
            inputs = self._processor(images=pixels[y0:y1, x0:x1], return_tensors="pt").to(self._dtype)
            output = self._detector(**inputs)
            output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
            [result] = self._processor.post_process_object_detection(
                output, THRESHOLDS[0], [(y1 - y0, x1 - x0)]
            )
            result["boxes"] += torch.tensor([x0, y0, x0, y0])
            found.append(supervision.Detections.from_transformers(result))
        merged = supervision.Detections.merge(found)
        merged = merged[np.isin(merged.class_id, self._classes)]
        return merged.with_nms(0.5) if len(views) > 1 else merged

    @torch.inference_mode()
    def masks(self, pixels: NDArray[np.uint8], boxes: NDArray[np.floating]) -> list[NDArray[np.bool_]]:
        if not len(boxes):
            return []
        inputs = self._sam_processor(images=pixels, input_boxes=[boxes.tolist()], return_tensors="pt")
        features, masks = self._sam.get_image_embeddings(inputs.pixel_values.to(self._dtype)), []
        for batch in inputs.input_boxes.split(_BOXES_AT_ONCE, 1):
            logits = self._sam(
                image_embeddings=features, input_boxes=batch, multimask_output=False
            ).pred_masks
            masks += list(
                self._sam_processor.post_process_masks(logits, inputs.original_sizes)[0][:, 0].numpy()
            )
        return masks


def track(
    name: str, threshold: float, fps: float, found: Iterable[tuple[Picture, supervision.Detections]]
) -> Iterable[Frame]:
    """The frames that one of the package's trackers makes of the detections above `threshold`."""
    tracker = getattr(trackers, name)(frame_rate=fps)
    for picture, detections in found:
        pixels = picture.pixels if getattr(tracker, "enable_cmc", False) else None
        tracked = tracker.update(detections[detections.confidence >= threshold], pixels)
        instances = tuple(
            Instance(int(id_) + 1, tuple(box.tolist()))
            for id_, box in zip(tracked.tracker_id, tracked.xyxy, strict=True)
            if id_ >= 0
        )
        yield Frame(picture.index, instances, picture.size)
