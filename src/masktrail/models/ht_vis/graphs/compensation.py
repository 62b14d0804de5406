"""Hierarchical offset compensation (section 3.1, eqs. 1 to 6)."""

import torch
from torch import Tensor, nn

from masktrail.models.layers.basic import biased, conv, scaled
from masktrail.models.layers.sampling import DeformableConv

DILATIONS = 3, 6, 9, 12
_PACE = 0.1
"""At the full learning rate, offsets run off the map within a few hundred steps."""


class OffsetCompensation(nn.Module):
    """Four spatial motion offset mechanisms, chained if `sequential` (SHOC) and else side by side (PHOC).

    It starts by handing the current level on unchanged. Its taps reach far beyond a training crop, so the
    map is mirrored there: after learning with zeros, it would find objects all over a whole frame.
    """

    def __init__(self, width: int, sequential: bool) -> None:
        super().__init__()
        self.sequential = sequential
        self.offsets = nn.ModuleList(
            scaled(conv(width if sequential and place else 2 * width, 18, dilation=rate), 0)
            for place, rate in enumerate(DILATIONS)
        )
        branches = [DeformableConv(width, rate, outside="reflection") for rate in DILATIONS]
        self.branches = nn.ModuleList(scaled(biased(branch, 0), 0) for branch in branches)
        self.fuse = conv(width, width)
        for layer in branches[-1], self.fuse:
            nn.init.dirac_(layer.weight)

    def forward(self, previous: Tensor, current: Tensor) -> tuple[Tensor, Tensor]:
        """The rebuilt level, and the offsets (batch, 4 * 18, height, width)."""
        pair = torch.cat([previous, current], 1)
        moved: list[Tensor] = []
        offsets: list[Tensor] = []
        sources = previous, previous, previous, current  # Eq. 3 thrice, and then eq. 4 or 6.
        for estimate, branch, source in zip(self.offsets, self.branches, sources, strict=True):
            offsets.append(_PACE * estimate(moved[-1] if self.sequential and moved else pair))
            moved.append(branch(source, offsets[-1]))
        return self.fuse(sum(moved[1:], moved[0])), torch.cat(offsets, 1)  # Eq. 5
