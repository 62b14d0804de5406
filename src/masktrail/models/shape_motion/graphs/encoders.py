"""The key and value encoders (section 3.1.1)."""

import torch
from torch import Tensor, nn

from masktrail.models.layers.basic import as_rows, conv, scaled
from masktrail.models.layers.trunk import Trunk, standardised
from masktrail.models.shape_motion.graphs.blocks import Fusion, by_object, for_each_object
from masktrail.models.shape_motion.settings import KEY_WIDTH, ShapeMotionSettings

_KEY_LENGTH, _STRANGER = 10.0, -10.0


class KeyEncoder(nn.Module):
    """`lite` levels its features and gives keys one length, so that it matches before it has learnt."""

    def __init__(self, settings: ShapeMotionSettings) -> None:
        super().__init__()
        self.trunk, self.lite = Trunk(settings.backbone, 3), settings.backbone == "resnet18"
        norm = nn.BatchNorm2d if self.lite else nn.Identity
        self.levels = nn.ModuleList(norm(width) for width in (64, *self.trunk.widths))
        self.key = nn.Conv2d(self.trunk.widths[-1], KEY_WIDTH, 3, padding=1)
        nn.init.orthogonal_(self.key.weight)
        # A key begins as a projection of its own cell's features.
        self.key.weight.data.mul_(torch.tensor([[0.3, 0.3, 0.3], [0.3, 3, 0.3], [0.3, 0.3, 0.3]]))
        self.length = nn.Parameter(torch.ones(())) if self.lite else None
        self.doubt = nn.Parameter(torch.ones(())) if self.lite else None
        self.query = scaled(conv(self.trunk.widths[-1], settings.width), 0.3)

    @property
    def stranger(self) -> Tensor | None:
        """The affinity below which `lite` takes a cell to match nothing."""
        return None if self.doubt is None else _STRANGER * self.doubt

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The keys (batch, cells, 64), the query feature, and the trunk's stem and three stages."""
        stages = [
            level(each) for level, each in zip(self.levels, self.trunk(standardised(pixels)), strict=True)
        ]
        keys = as_rows(self.key(stages[-1])).float()
        if self.length is not None:
            keys = _KEY_LENGTH * self.length * nn.functional.normalize(keys, dim=-1)
        return keys, self.query(stages[-1]), stages


class ValueEncoder(nn.Module):
    def __init__(self, settings: ShapeMotionSettings, key_width: int) -> None:
        super().__init__()
        lite = settings.backbone == "resnet18"
        self.trunk = None if lite else Trunk("resnet18", 3, inputs=5)
        steps = (5, 16, 2), (16, 32, 2), (32, 64, 2), (64, 64, 2)
        layers = [layer for i, o, stride in steps for layer in (conv(i, o, 3, stride), nn.ReLU(True))]
        self.small = nn.Sequential(*layers) if lite else None
        # From scratch, the mask must not drown among the picture's features.
        self.cover = scaled(conv(2, settings.width, 1), 1.0) if lite else None
        self.fuser = Fusion((64 if lite else 256) + key_width, settings.width)
        if lite:
            assert isinstance(self.fuser.block1.downsample, nn.Conv2d)
            scaled(self.fuser.block1.downsample, 0.3)

    def forward(self, pixels: Tensor, coarsest: Tensor, masks: Tensor, others: Tensor) -> Tensor:
        """The values (batch, objects, cells, width). Masks are (batch, objects, height, width)."""
        both = torch.cat([by_object(masks), by_object(others)], 1)
        image = torch.cat([for_each_object(standardised(pixels), masks), both], 1)
        image = image.contiguous(memory_format=torch.channels_last)
        features = self.trunk(image)[-1] if self.trunk else self.small(image)  # type: ignore[misc]
        values = self.fuser(features, for_each_object(coarsest, masks))
        if self.cover:
            values = values + self.cover(2 * nn.functional.avg_pool2d(both, 16) - 1)
        return as_rows(values).unflatten(0, (masks.shape[0], masks.shape[1]))
