"""SipMask's head: the classification, regression and tracking branches, shared by all levels."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from masktrail.models.ht_vis.settings import STRIDES, HtVisSettings
from masktrail.models.layers.basic import as_rows, biased, conv, enlarged, scaled
from masktrail.models.layers.sampling import DeformableConv
from masktrail.models.layers.trunk import WIDTHS

_PRIOR = 0.01


class Predictions(NamedTuple):
    """The first four are (batch, locations, ...), in the order of `settings.locations`."""

    logits: Tensor
    """One for each class."""
    centreness: Tensor
    """A logit."""
    distances: Tensor
    """To the box's left, top, right and bottom, in strides."""
    coefficients: Tensor
    """Of the bases, for the top-left, top-right, bottom-left and bottom-right of the box in turn."""
    bases: Tensor
    """(batch, bases, rows, columns) at the settings' `basis_stride`."""


class Head(nn.Module):
    def __init__(self, settings: HtVisSettings, classes: int) -> None:
        super().__init__()
        width, bases = settings.width, settings.bases
        self.class_tower = _tower(settings, settings.depth)
        self.box_tower = _tower(settings, settings.depth + 1)
        self.scales = nn.Parameter(torch.ones(len(STRIDES)))
        self.distances = biased(_output(width, 4), 2)
        self.centreness = _output(width, 1)
        self.alignment = scaled(nn.Conv2d(4, 18 * settings.align_groups, 1, bias=False), 0)
        self.align = DeformableConv(width, offset_groups=settings.align_groups)
        nn.init.kaiming_normal_(self.align.weight, nonlinearity="relu")
        self.after_align = nn.Sequential(*_activation(settings))
        self.logits = biased(_output(width, classes), math.log(_PRIOR / (1 - _PRIOR)))
        self.coefficients = _output(width, 4 * bases)
        hidden = 2 * bases if settings.fine_bases else 2 * width
        self.gather = conv(3 * width, hidden, 1)
        self.detail = conv(WIDTHS[settings.backbone][0], hidden, 1) if settings.fine_bases else None
        self.bases = conv(hidden, bases)

    def forward(self, fine: Tensor, levels: list[Tensor]) -> Predictions:
        """`fine` is the trunk's first stage."""
        rows, towers = [], []
        for place, level in enumerate(levels):
            towers.append(self.box_tower(level))
            distances = self.distances(towers[-1]) * self.scales[place]
            # Feature alignment: the class is judged from taps that the predicted box spreads over the object.
            aligned = self.after_align(
                self.align(self.class_tower(level), self.alignment(distances.detach()))
            )
            maps = self.logits(aligned), self.centreness(towers[-1]), distances, self.coefficients(aligned)
            rows.append([as_rows(each) for each in maps])
        context = self.gather(_stacked(towers))
        if self.detail:
            context = enlarged(context, 2) + 0.2 * self.detail(fine)
        logits, centreness, distances, coefficients = (torch.cat(each, 1) for each in zip(*rows, strict=True))
        return Predictions(logits, centreness, distances, coefficients, self.bases(context.relu()).relu())


class TrackingBranch(nn.Module):
    """Eq. 7: the three finest levels as one map of embeddings at stride 8."""

    def __init__(self, settings: HtVisSettings) -> None:
        super().__init__()
        self.tower = _tower(settings, settings.depth)
        self.gather = scaled(conv(3 * settings.width, settings.embedding, 1), settings.embedding**-0.5)

    def forward(self, levels: list[Tensor]) -> Tensor:
        return self.gather(_stacked([self.tower(level) for level in levels[:3]]))


def _stacked(levels: list[Tensor]) -> Tensor:
    return torch.cat([enlarged(level, 2**place) for place, level in enumerate(levels[:3])], 1)


def _tower(settings: HtVisSettings, depth: int) -> nn.Sequential:
    width = settings.width
    return nn.Sequential(
        *(layer for _ in range(depth) for layer in (conv(width, width), *_activation(settings)))
    )


def _activation(settings: HtVisSettings) -> list[nn.Module]:
    return [nn.GroupNorm(32, settings.width), nn.ReLU(True)] if settings.group_norm else [nn.ReLU(True)]


def _output(inputs: int, outputs: int) -> nn.Conv2d:
    layer = conv(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01)
    return layer
