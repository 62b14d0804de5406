"""SAM 2.1's memory encoder and memory attention.

A memory is two tables with a row for each token: its 64 values, and its place, which is a 64-wide position
encoding and the 128 cosines and 128 sines of its rotation. Rows carry all they need, so any choice of rows
from windows of any size is a valid memory.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Sam2VideoModel
from transformers.models.sam2_video.modeling_sam2_video import Sam2VideoMemoryAttentionLayer

from masktrail.models.sam2.graphs.layers import as_linear, linear_from, with_blocks

_Turns = tuple[Tensor, ...]
"""The cosines and the sines of a rotation."""


class Remember(nn.Module):
    """Turn a window and the object's mask in it into memory tokens."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        encoder, config = model.memory_encoder, model.config
        self.downsampler = nn.Sequential(*encoder.mask_downsampler.layers)
        self.mask_projection = as_linear(encoder.mask_downsampler.final_conv)
        self.feature_projection = as_linear(encoder.feature_projection)
        self.fuser, self.projection = encoder.memory_fuser, as_linear(encoder.projection)
        self.hidden = model.occlusion_spatial_embedding_parameter
        self.scale, self.bias = config.sigmoid_scale_for_mem_enc, config.sigmoid_bias_for_mem_enc

    def forward(self, features: Tensor, logits: Tensor, absent: Tensor) -> tuple[Tensor]:
        """`logits` (1, 1, 16 rows, 16 columns) are the mask, and `absent` (1,) is 1 if there is none."""
        mask = self.downsampler(logits.sigmoid() * self.scale + self.bias).permute(0, 2, 3, 1)
        x = (self.feature_projection(features) + self.mask_projection(mask)).permute(0, 3, 1, 2)
        values = self.projection(self.fuser(x).permute(0, 2, 3, 1)) + absent * self.hidden
        rows, columns = features.shape[1:3]
        return (with_blocks(values.flatten(0, 2), rows, columns),)


class Attend(nn.Module):
    """Condition a window's features on memory tokens."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Layer(layer) for layer in model.memory_attention.layers)
        self.norm = model.memory_attention.layer_norm
        ages = model.memory_temporal_positional_encoding.detach().flatten(1)
        self.ages = nn.Buffer(torch.cat([ages[-1:], ages[:-1], 0 * ages[:1]]))
        self.no_mask = model.prompt_encoder.no_mask_embed.weight
        self.widths = [model.mem_dim, model.hidden_dim]

    def forward(
        self,
        features: Tensor,
        positions: Tensor,
        rotation: Tensor,
        values: Tensor,
        places: Tensor,
        ages: Tensor,
        bias: Tensor,
    ) -> tuple[Tensor]:
        """For each row of the memory, `ages` is 0 in a prompted frame, 1 to 6 in the frames before, and
        7 in a pointer, and `bias` is the logarithm of the number of tokens that the row stands for."""
        memory_positions, memory_rotation = places.split(self.widths, 1)
        keys = values + memory_positions + self.ages[ages]
        x = features.flatten(0, 2) + positions
        turns = _turns(rotation), _turns(memory_rotation)
        for layer in self.layers:
            x = layer(x, keys, values, bias, *turns)
        return ((self.norm(x) + self.no_mask).reshape(features.shape),)


class _Layer(nn.Module):
    def __init__(self, layer: Sam2VideoMemoryAttentionLayer) -> None:
        super().__init__()
        own, cross = layer.self_attn, layer.cross_attn_image
        self.norms = nn.ModuleList([layer.layer_norm1, layer.layer_norm2, layer.layer_norm3])
        self.own_query, self.own_key = _Rotated(own.q_proj), _Rotated(own.k_proj)
        self.query, self.key = _Rotated(cross.q_proj), _Rotated(cross.k_proj)
        # Attention weights sum to one, so the projection of the values can wait until they are mixed. A
        # memory's values then stay 64 wide, not 256.
        self.own_output, self.output = (
            as_linear(own.v_proj, own.o_proj),
            as_linear(cross.v_proj, cross.o_proj),
        )
        self.feed_forward = nn.Sequential(layer.linear1, layer.activation, layer.linear2)

    def forward(
        self, x: Tensor, keys: Tensor, values: Tensor, bias: Tensor, turns: _Turns, memory_turns: _Turns
    ) -> Tensor:
        normed = self.norms[0](x)
        x = x + self.own_output(_mix(self.own_query(normed, turns), self.own_key(normed, turns), normed))
        query = self.query(self.norms[1](x), turns)
        x = x + self.output(_mix(query, self.key(keys, memory_turns), values, bias[None, None, None]))
        return x + self.feed_forward(self.norms[2](x))


class _Rotated(nn.Module):
    """A projection followed by a rotation of each pair of its outputs.

    A dot product does not mind the order of channels, so the pairs' first members are put before all their
    second members, which makes the rotation work on whole halves.
    """

    def __init__(self, projection: nn.Linear) -> None:
        super().__init__()
        self.first, self.second = (
            linear_from(projection.weight[i::2], projection.bias[i::2]) for i in (0, 1)
        )

    def forward(self, x: Tensor, turns: _Turns) -> Tensor:
        first, second, (cosine, sine) = self.first(x), self.second(x), turns
        return torch.cat([first * cosine - second * sine, second * cosine + first * sine], 1)


def _turns(rotation: Tensor) -> _Turns:
    return rotation.split(128, 1)


def _mix(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None) -> Tensor:
    mixed = functional.scaled_dot_product_attention(
        query[None, None], key[None, None], value[None, None], bias
    )
    return mixed[0, 0]
