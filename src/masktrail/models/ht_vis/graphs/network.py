"""The whole of HT-VIS (figure 1)."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from masktrail.models.ht_vis.graphs.compensation import OffsetCompensation
from masktrail.models.ht_vis.graphs.head import Head, Predictions, TrackingBranch
from masktrail.models.ht_vis.graphs.memory import TemporalMemory
from masktrail.models.ht_vis.graphs.pyramid import Pyramid
from masktrail.models.ht_vis.settings import HtVisSettings

Recall = Callable[[Tensor], Tensor]
"""Is given features of these frames, and gives the same features of the frames before."""


class Outputs(NamedTuple):
    """`embeddings` is a map at stride 8. `offsets` are those of offset compensation."""

    predictions: Predictions
    embeddings: Tensor
    offsets: Tensor | None


class HtVisNetwork(nn.Module):
    def __init__(self, settings: HtVisSettings, classes: int) -> None:
        super().__init__()
        self.settings = settings
        self.pyramid, self.head, self.tracking = (
            Pyramid(settings),
            Head(settings, classes),
            TrackingBranch(settings),
        )
        kind = settings.compensation
        self.compensation = None if kind == "none" else OffsetCompensation(settings.width, kind == "shoc")
        self.memory = TemporalMemory(settings.embedding, settings.memory_width) if settings.memory else None

    def forward(self, pixels: Tensor, recall: Recall) -> Outputs:
        """`pixels` is uint8 RGB (batch, height, width, 3). `recall` is called for each of `carried`."""
        fine, levels = self.pyramid(pixels)
        place, offsets = self.settings.compensated, None
        if self.compensation:
            levels[place], offsets = self.compensation(recall(levels[place]), levels[place])
        embeddings = self.tracking(levels)
        if self.memory and self.settings.use_memory:
            drive = self.memory.drive(embeddings)
            embeddings = self.memory(embeddings, recall(drive), drive)
        return Outputs(self.head(fine, levels), embeddings, offsets)
