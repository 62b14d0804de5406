"""The decoder (section 3.1.3)."""

from torch import Tensor, nn

from masktrail.models.layers.basic import conv, enlarged, scaled
from masktrail.models.shape_motion.graphs.blocks import ResBlock


class Up(nn.Module):
    """`skip_conv` is left to the caller, as it is the same for all objects."""

    def __init__(self, skip: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.skip_conv, self.out_conv = scaled(conv(skip, inputs), 0.4), ResBlock(inputs, outputs)

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.out_conv(enlarged(features, 2) + skip)


class Decoder(nn.Module):
    def __init__(self, width: int, trunk_widths: tuple[int, ...]) -> None:
        super().__init__()
        self.compress = ResBlock(2 * width, width)
        self.up_16_8 = Up(trunk_widths[1], width, width // 2)
        self.up_8_4 = Up(trunk_widths[0], width // 2, width // 2)
        self.pred = scaled(conv(width // 2, 1), 0.1)

    def forward(self, features: Tensor, skip_8: Tensor, skip_4: Tensor) -> tuple[Tensor, Tensor]:
        """From the readout joined to the query feature: the features at stride 4, and the logits."""
        features = self.up_8_4(self.up_16_8(self.compress(features), skip_8), skip_4).relu()
        return features, self.pred(features)
