"""The whole network (figure 2)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from masktrail.models.shape_motion.graphs.blocks import by_object, for_each_object
from masktrail.models.shape_motion.graphs.decoder import Decoder
from masktrail.models.shape_motion.graphs.encoders import KeyEncoder, ValueEncoder
from masktrail.models.shape_motion.graphs.motion import MotionFusion, MotionModule
from masktrail.models.shape_motion.graphs.shape import Constraint, Injection, Refinement, ShapeStream
from masktrail.models.shape_motion.settings import MotionSettings, ShapeMotionSettings


class Decoded(NamedTuple):
    """Each is (batch * objects, 1, rows, columns) at stride 4. `coarse` is the logits before refinement."""

    logits: Tensor
    coarse: Tensor
    edges: Tensor | None = None
    """Logits."""
    shape_map: Tensor | None = None
    """After the spatio-temporal constraint."""


class MotionNetwork(nn.Module):
    """The motion module alone, under the name that it has in the whole network."""

    def __init__(self, settings: MotionSettings) -> None:
        super().__init__()
        self.motion = MotionModule(settings)


class ShapeMotionNetwork(nn.Module):
    def __init__(self, settings: ShapeMotionSettings) -> None:
        super().__init__()
        self.settings, width, shaped = settings, settings.width, settings.shape
        self.key_encoder = KeyEncoder(settings)
        widths = self.key_encoder.trunk.widths
        self.value_encoder, self.decoder = ValueEncoder(settings, widths[-1]), Decoder(width, widths)
        self.shape = ShapeStream(settings.shape_width, widths, width) if shaped else None
        self.injection = Injection(width) if shaped else None
        self.constraint = Constraint() if shaped and settings.constraint else None
        self.refinement = (
            Refinement(width // 2, settings.shape_width) if shaped and settings.refinement else None
        )
        self.motion = MotionModule(settings) if settings.motion else None
        self.fusion = MotionFusion(width) if settings.motion else None

    def encode(self, pixels: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        """What the objects share: the keys, the features for the value encoder, and those for `decode`."""
        keys, query, stages = self.key_encoder(pixels)
        features = [
            query,
            self.decoder.up_16_8.skip_conv(stages[2]),
            self.decoder.up_8_4.skip_conv(stages[1]),
        ]
        return keys, stages[-1], features + list(self.shape.of_frame(pixels, stages) if self.shape else ())

    def decode(
        self, readout: Tensor, previous: Tensor, foreseen: Tensor, features: Sequence[Tensor]
    ) -> Decoded:
        """`readout` is (batch * objects, cells, width). The previous masks, at stride 4, and the predicted
        ones, at stride 16, are (batch, objects, rows, columns)."""
        query, skip_8, skip_4, *stream = (for_each_object(each, previous) for each in features)
        readout = readout.unflatten(1, (query.shape[2], query.shape[3])).permute(0, 3, 1, 2)
        if self.fusion:
            readout = self.fusion(readout, by_object(foreseen))
        if not (self.shape and self.injection):
            logits = self.decoder(torch.cat([readout, query], 1), skip_8, skip_4)[1]
            return Decoded(logits, logits)
        edges, outline = self.shape(*stream, readout)
        shape_map = self.constraint(outline, by_object(previous)) if self.constraint else outline
        fine, coarse = self.decoder(torch.cat([self.injection(readout, shape_map), query], 1), skip_8, skip_4)
        return Decoded(
            coarse + self.refinement(fine, shape_map) if self.refinement else coarse, coarse, edges, shape_map
        )
