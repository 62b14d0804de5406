"""The temporal memory update (section 3.2, eqs. 8 and 9)."""

from torch import Tensor, nn

from masktrail.models.layers.basic import conv, scaled
from masktrail.models.layers.conv_lstm import ConvLstm


class TemporalMemory(nn.Module):
    """A ConvLSTM that sees the previous frame's tracking features and then this frame's."""

    def __init__(self, embedding: int, width: int) -> None:
        super().__init__()
        self.narrow = conv(embedding, width, 1) if width != embedding else nn.Identity()
        self.cell = ConvLstm(width, width)
        self.widen = scaled(conv(width, embedding, 1), 0) if width != embedding else None

    def drive(self, features: Tensor) -> Tensor:
        """A frame's part of eq. 8. It serves that frame and the next."""
        return self.cell.from_input(self.narrow(features))

    def forward(self, features: Tensor, previous_drive: Tensor, drive: Tensor) -> Tensor:
        """The updated tracking features."""
        hidden, _ = self.cell([previous_drive, drive])
        return features + self.widen(hidden[-1]) if self.widen else hidden[-1]
