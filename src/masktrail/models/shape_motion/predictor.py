"""The motion module by itself: an object's last masks in, its next mask out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from masktrail.core import Mask, MasktrailError
from masktrail.models.folder import LAYERS, find_trained, settings_of
from masktrail.models.shape_motion.history import History
from masktrail.models.shape_motion.settings import MotionSettings, ShapeMotionSettings
from masktrail.runtime import Graph, Runtime, Step, open_runtime

GRAPHS = Path(__file__).parent / "graphs"
_FINEST = 512


@dataclass(frozen=True)
class MotionPredictor:
    """`step` is the graph `Foresee`, which sees windows of `side` pixels."""

    side: int
    runtime: Runtime
    step: Step

    @classmethod
    def open(cls, model: str | Path, device: str = "auto") -> Self:
        """From the folder of a motion module, or of a shape-and-motion network that has one."""
        checkpoint = find_trained(model, "motion", "shape-motion")
        if checkpoint is None or checkpoint.config["settings"].get("motion") is False:
            raise MasktrailError(f"{model} holds no motion module")
        alone = checkpoint.config["model"] == "motion"
        settings = settings_of(checkpoint, MotionSettings() if alone else ShapeMotionSettings())

        def build() -> dict[str, Graph]:
            from masktrail.models.shape_motion import graphs

            return {"foresee": graphs.foresee(graphs.load(checkpoint, settings).motion, settings)}

        runtime = open_runtime(device, exact=True, model=model)
        steps = runtime.load(checkpoint.key(GRAPHS, LAYERS, variant="motion"), build)
        return cls(settings.motion_side, runtime, steps["foresee"])

    def predict(self, masks: Sequence[Mask]) -> Mask:
        """The next mask after two or more of consecutive frames, oldest first. The last four count."""
        if len(masks) < 2 or not all(mask.area for mask in masks[-4:]):
            raise MasktrailError("a prediction needs two or more masks with pixels")
        history, size = History.of(masks), masks[-1].size
        # The last mask is moved at about its own resolution, so that thin parts survive.
        side = self.side * int(
            np.clip(np.ceil(2 * history.extent.max() / self.side), 1, _FINEST // self.side)
        )
        last = history.plane(masks[-1], 1, side)[None, :1]
        chances = self.runtime.read(self.step(history.planes(self.side)[None], last)[0])[0, 0]
        start = np.floor(history.corner).clip(0, np.subtract(size[::-1], 1)).astype(int)
        stop = np.ceil(history.corner + history.extent).clip(start + 1, size[::-1]).astype(int)
        pixels = history.placed(chances, (*start, *stop), (stop - start)[::-1].tolist()) > 0.5
        return Mask.from_crop(pixels, start[0], start[1], size)
