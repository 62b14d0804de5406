"""Exact rearrangements of pretrained layers that spare work at run time."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def linear_from(weight: Tensor, bias: Tensor) -> nn.Linear:
    """A layer with this weight (outputs, inputs) and bias."""
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight.detach().contiguous()), nn.Parameter(bias.detach())
    return layer


def as_linear(*layers: nn.Module) -> nn.Linear:
    """One layer over the last axis that equals these linear layers or 1x1 convolutions applied in turn."""
    weight, bias = layers[0].get_parameter("weight").flatten(1), layers[0].get_parameter("bias").data
    for layer in layers[1:]:
        following = layer.get_parameter("weight").flatten(1)
        weight, bias = following @ weight, functional.linear(bias, following, layer.get_parameter("bias"))
    return linear_from(weight, bias)


def with_blocks(table: Tensor, rows: int, columns: int) -> Tensor:
    """A table with a row for each token of a grid, followed by a row for the mean of each 2x2 block."""
    pairs = table.reshape(rows // 2, 2, columns // 2, 2, -1)
    blocks = (pairs[:, 0, :, 0] + pairs[:, 0, :, 1] + pairs[:, 1, :, 0] + pairs[:, 1, :, 1]) / 4
    return torch.cat([table, blocks.flatten(0, 1)])
