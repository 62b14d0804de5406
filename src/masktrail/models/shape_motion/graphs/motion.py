"""The object motion prediction module (section 3.3). It sees masks only."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from masktrail.models.layers.basic import biased, conv, scaled
from masktrail.models.layers.conv_lstm import ConvLstm
from masktrail.models.layers.sampling import displaced
from masktrail.models.shape_motion.graphs.blocks import Fusion
from masktrail.models.shape_motion.settings import HISTORY, MotionSettings

_SIGNATURES = 100
_CERTAINTY = 5.0
_FLOW = 0.05
"""The share of the window that one unit of the decoder's flow moves a pixel."""


class SignatureEncoder(nn.Module):
    """Three 3D convolutions over the differences of consecutive masks, to stride 8."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = 1, width // 2, width, 4 * width
        self.layers = nn.Sequential(
            *(
                layer
                for inputs, outputs in pairwise(widths)
                for layer in (nn.Conv3d(inputs, outputs, 3, (1, 2, 2), 1), nn.ELU())
            )
        )

    def forward(self, masks: Tensor) -> Tensor:
        """`masks` is (objects, time, side, side)."""
        return self.layers(4 * (masks[:, None, 1:] - masks[:, None, :-1])).mean(2)


class MotionModule(nn.Module):
    """The decoder gives a flow that moves the last mask and a correction to it, and both start at 0.

    So before any training it predicts constant velocity, and it keeps detail that it is too coarse to see.
    """

    def __init__(self, settings: MotionSettings) -> None:
        super().__init__()
        width = settings.motion_width
        self.encoder = nn.Sequential(conv(4, width, 3, 2), nn.ELU(), conv(width, width, 3, 2), nn.ELU())
        self.recurrence = nn.ModuleList(ConvLstm(width, width) for _ in range(3))
        self.prior, self.posterior = SignatureEncoder(width), SignatureEncoder(width)  # p and q
        self.bank = nn.Parameter(torch.randn(_SIGNATURES, 4 * width))
        self.enlarge = nn.ConvTranspose2d(4 * width, width, 4, 2, 1)
        self.gate = nn.Sequential(nn.Linear(2 * width, 16), nn.ReLU(), nn.Linear(16, width), nn.Sigmoid())
        last = nn.ConvTranspose2d(width, 4, 3, 1, 1)
        self.decoder = nn.Sequential(
            nn.ConvTranspose2d(2 * width, width, 4, 2, 1),
            nn.ELU(),
            nn.ConvTranspose2d(width, width, 4, 2, 1),
            nn.ELU(),
            last,
        )
        for weight in last.parameters():
            nn.init.zeros_(weight)

    def forward(self, planes: Tensor, last: Tensor, target: Tensor | None = None) -> Tensor:
        """The next mask's logits, as fine as `last` (objects, 1, side, side), from `History.planes`.

        With the `target` mask, as in the first step of training, q sees the future and the bank learns.
        """
        features = self.encoder(planes.flatten(0, 1))
        for layer in self.recurrence:
            assert isinstance(layer, ConvLstm)
            drives = layer.from_input(features).unflatten(0, (-1, HISTORY))
            hidden, cell = layer([drives[:, step] for step in range(HISTORY)])
            features = torch.stack(hidden, 1).flatten(0, 1)
        masks = planes[:, :, 0]
        if target is None:
            signature = self.recalled(self.prior(masks), self.bank.detach())
        else:
            signature = self.recalled(self.posterior(torch.cat([masks, target], 1)), self.bank)
        signature = nn.functional.elu(self.enlarge(signature))
        gate = self.gate(torch.cat([cell, signature], 1).mean((2, 3)))
        drawn = self.decoder(torch.cat([hidden[-1], signature * gate[:, :, None, None]], 1)).float()
        down, across, gain, shift = nn.functional.interpolate(drawn, last.shape[-2:], mode="bilinear").chunk(
            4, 1
        )
        moved = displaced(last, down * (_FLOW * last.shape[-2]), across * (_FLOW * last.shape[-1]))
        return _CERTAINTY * ((2 * moved - 1) * 2 * gain.sigmoid() + shift)

    @staticmethod
    def recalled(signature: Tensor, bank: Tensor) -> Tensor:
        """Eqs. 3 and 4, at each place of `signature` (objects, width, rows, columns)."""
        cosines = (
            nn.functional.normalize(signature.permute(0, 2, 3, 1), dim=-1) @ nn.functional.normalize(bank).T
        )
        return (cosines.softmax(-1) @ bank).permute(0, 3, 1, 2)


class MotionFusion(nn.Module):
    """Section 3.3.3: the predicted position joins the memory readout. It starts as a no-op."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed, self.fuse = conv(1, 32), Fusion(width + 32, width // 2)
        self.out = biased(scaled(conv(width // 2, width, 1), 0), 0)

    def forward(self, readout: Tensor, foreseen: Tensor) -> Tensor:
        return readout + self.out(self.fuse(readout, self.embed(foreseen)))
