"""SAM 2.1's image encoder, for a window of any size."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Sam2VideoModel
from transformers.models.sam2.modeling_sam2 import Sam2MultiScaleBlock

from masktrail.models.sam2.graphs.layers import as_linear

_MEAN = 0.485, 0.456, 0.406
_DEVIATION = 0.229, 0.224, 0.225


class Encode(nn.Module):
    """Hiera and its neck. A token covers 16x16 pixels; the grid's rows and columns are even."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        backbone, neck = model.vision_encoder.backbone, model.vision_encoder.neck.convs
        self.patches, self.blocks = backbone.patch_embed, backbone.blocks
        self.stage_ends = backbone.stage_ends
        self.trained_span = backbone.config.window_size_per_stage[2]
        self.top, self.lateral = as_linear(neck[0]), as_linear(neck[1])
        self.middle = as_linear(neck[2], model.mask_decoder.conv_s1)
        self.fine = as_linear(neck[3], model.mask_decoder.conv_s0)
        self.mean = nn.Buffer(255 * torch.tensor(_MEAN))
        self.gain = nn.Buffer(1 / (255 * torch.tensor(_DEVIATION)))

    def forward(self, pixels: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From uint8 RGB (1, 16 rows, 16 columns, 3) to features at strides 16, 8 and 4, channels last."""
        x = ((pixels.float() - self.mean) * self.gain).permute(0, 3, 1, 2)
        x = self.patches.projection(x).permute(0, 2, 3, 1) + positions
        rows, columns = (self._span(pixels.shape[axis] // 16) for axis in (1, 2))
        stages: list[Tensor] = []
        for index, block in enumerate(self.blocks):
            # The first block of a stage attends at the stride of the stage before.
            level = len(stages) - bool(block.query_stride)
            spans = [(block.window_size,) * 2] * 2 + [(rows, columns), (rows // 2, columns // 2)]
            x = _block(block, x, spans[level] if block.window_size else None, padded=level >= 2)
            if index in self.stage_ends:
                stages.append(x)
        top = functional.interpolate(self.top(stages[3]).permute(0, 3, 1, 2), scale_factor=2.0)
        return self.lateral(stages[2]) + top.permute(0, 2, 3, 1), self.middle(stages[1]), self.fine(stages[0])

    def _span(self, tokens: int) -> int:
        """The even side, near the trained one, of attention tiles that share a side of the grid equally.

        The trained side would leave a small grid with tiles that are mostly padding. At 1024 pixels this is
        the trained side.
        """
        tiles = (tokens + self.trained_span // 2) // self.trained_span
        return (tokens + 2 * tiles - 1) // (2 * tiles) * 2


def _block(block: Sam2MultiScaleBlock, x: Tensor, span: tuple[int, int] | None, padded: bool) -> Tensor:
    normed = block.layer_norm1(x)
    if block.query_stride:
        x = _pool(block.proj(normed))
    attention, heads, width = block.attn, block.attn.num_attention_heads, block.dim_out
    rows, columns = span or normed.shape[1:3]
    if span and padded:
        normed = functional.pad(normed, (0, 0, 0, -normed.shape[2] % columns, 0, -normed.shape[1] % rows))
    down, across = normed.shape[1] // rows, normed.shape[2] // columns
    tiles = normed.reshape(down, rows, across, -1).transpose(1, 2).reshape(-1, rows * columns, block.dim)
    query, key, value = (
        functional.linear(tiles, weight, bias)
        for weight, bias in zip(attention.qkv.weight.chunk(3), attention.qkv.bias.chunk(3), strict=True)
    )
    if block.query_stride:
        query = _pool(query.reshape(-1, rows, columns, width))
        rows, columns = rows // 2, columns // 2
    query, key, value = (
        part.reshape(down * across, -1, heads, width // heads).transpose(1, 2) for part in (query, key, value)
    )
    mixed = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
    mixed = mixed.reshape(down, across, rows, -1).transpose(1, 2).reshape(1, down * rows, -1, width)
    if span and padded:
        mixed = mixed[:, : x.shape[1], : x.shape[2]]
    x = x + attention.proj(mixed)
    return x + block.mlp(block.layer_norm2(x))


def _pool(x: Tensor) -> Tensor:
    return functional.max_pool2d(x.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)
