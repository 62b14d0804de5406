"""Reading features between pixels, with operators that plain ONNX has."""

import torch
from torch import Tensor, nn


def displaced(features: Tensor, down: Tensor, across: Tensor, outside: str = "zeros") -> Tensor:
    """`features` (batch, channels, height, width) read bilinearly at each pixel plus a shift.

    The shifts are (batch, taps, height, width) in pixels, and the result is (batch, channels, taps * height,
    width). `outside` is "zeros" or "reflection".
    """
    height, width = features.shape[-2:]
    # bfloat16 cannot tell the pixels of a wide map apart.
    rows = torch.arange(height, device=features.device)[:, None] + down.float()
    columns = torch.arange(width, device=features.device) + across.float()
    grid = torch.stack([(2 * columns + 1) / width - 1, (2 * rows + 1) / height - 1], -1).flatten(1, 2)
    return nn.functional.grid_sample(features.float(), grid, "bilinear", outside, align_corners=False).to(
        features.dtype
    )


class DeformableConv(nn.Conv2d):
    """A 3x3 convolution whose taps are moved (HT-VIS eqs. 1 and 2). The padding equals the dilation."""

    def __init__(self, width: int, dilation: int = 1, offset_groups: int = 1, outside: str = "zeros") -> None:
        super().__init__(width, width, 3, padding=dilation, dilation=dilation)
        self.offset_groups, self.outside = offset_groups, outside

    def forward(self, features: Tensor, offsets: Tensor) -> Tensor:  # type: ignore[override]
        """`offsets` is (batch, groups * 9 * 2, height, width) in pixels, y before x, as in torchvision."""
        height, width = features.shape[-2:]
        shifts = offsets.float().reshape(-1, 9, 2, height, width)
        steps = shifts.new_tensor([-1, 0, 1]) * self.dilation[0]
        taps = displaced(
            features.reshape(-1, self.in_channels // self.offset_groups, height, width),
            shifts[:, :, 0] + steps.repeat_interleave(3)[:, None, None],
            shifts[:, :, 1] + steps.repeat(3)[:, None, None],
            self.outside,
        )
        stacked = taps.reshape(-1, 9 * self.in_channels, height, width)
        return nn.functional.conv2d(stacked, self.weight.flatten(1)[:, :, None, None], self.bias)
