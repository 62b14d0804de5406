"""STCN's blocks."""

import torch
from torch import Tensor, nn

from masktrail.models.layers.basic import conv, scaled


class ResBlock(nn.Module):
    """It starts as its shortcut, which keeps a network without normalisation stable."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.downsample = scaled(conv(inputs, outputs), 0.7) if inputs != outputs else nn.Identity()
        self.conv1, self.conv2 = conv(inputs, outputs), scaled(conv(outputs, outputs), 0.1)

    def forward(self, features: Tensor) -> Tensor:
        return self.downsample(features) + self.conv2(self.conv1(features.relu()).relu())


class Cbam(nn.Module):
    """The convolutional block attention module: a gate on channels, and then one on places."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = nn.Sequential(nn.Linear(width, width // 16), nn.ReLU(), nn.Linear(width // 16, width))
        self.places = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, features: Tensor) -> Tensor:
        gate = self.channels(features.mean((2, 3))) + self.channels(features.amax((2, 3)))
        features = features * gate.sigmoid()[:, :, None, None]
        summary = torch.cat([features.amax(1, True), features.mean(1, True)], 1)
        return features * self.places(summary).sigmoid()


class Fusion(nn.Module):
    """Two residual blocks around a CBAM, for the value encoder and for motion fusion (section 3.3.3)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.block1, self.attention, self.block2 = (
            ResBlock(inputs, outputs),
            Cbam(outputs),
            ResBlock(outputs, outputs),
        )

    def forward(self, *parts: Tensor) -> Tensor:
        features = self.block1(torch.cat(parts, 1))
        return self.block2(features + self.attention(features))


def for_each_object(features: Tensor, masks: Tensor) -> Tensor:
    """A frame's features (batch, ...) once for each of its `masks` (batch, objects, ...), on one axis."""
    return (
        features.permute(0, 2, 3, 1)[:, None]
        .expand(-1, masks.shape[1], -1, -1, -1)
        .flatten(0, 1)
        .permute(0, 3, 1, 2)
    )


def by_object(masks: Tensor) -> Tensor:
    """From (batch, objects, height, width) to (batch * objects, 1, height, width)."""
    return masks.flatten(0, 1)[:, None]
