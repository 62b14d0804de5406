"""The ConvLSTM cell of both papers (HT-VIS eq. 9)."""

from collections.abc import Sequence

from torch import Tensor, nn


class ConvLstm(nn.Module):
    """The gates' convolution over [input, hidden] is kept as two, so that an input's part can be reused."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.from_input = nn.Conv2d(inputs, 4 * width, 3, padding=1)
        self.from_hidden = nn.Conv2d(width, 4 * width, 3, padding=1, bias=False)

    def forward(self, drives: Sequence[Tensor]) -> tuple[list[Tensor], Tensor]:
        """From a zero state through `from_input` of each step: every hidden state, and the last cell."""
        _, admit, emit, candidate = drives[0].chunk(4, 1)
        cell = admit.sigmoid() * candidate.tanh()
        hidden = [emit.sigmoid() * cell.tanh()]
        for drive in drives[1:]:
            forget, admit, emit, candidate = (drive + self.from_hidden(hidden[-1])).chunk(4, 1)
            cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            hidden.append(emit.sigmoid() * cell.tanh())
        return hidden, cell
