"""The position encodings of SAM 2.1, for a window's own grid. These steps need float32: they hold angles."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Sam2VideoModel
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

from masktrail.models.sam2.graphs.layers import with_blocks


class GridPositions(nn.Module):
    """What the other steps add to, or turn, the tokens of a grid."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        backbone = model.vision_encoder.backbone
        self.background = nn.Buffer(backbone.pos_embed[0].permute(1, 2, 0).contiguous())
        self.tile = nn.Buffer(backbone.pos_embed_window[0].permute(1, 2, 0).contiguous())
        self.gaussian = nn.Buffer(model.shared_image_embedding.positional_embedding)
        self.frequencies = nn.Buffer(model.memory_attention.rotary_emb.inv_freq)
        self.widths = model.hidden_dim, model.mem_dim

    def forward(self, cells: Tensor) -> tuple[Tensor, ...]:
        """From the x and y of each token (rows, columns, 2) to the encodings of the encoder's patches, the
        memory attention's queries, their rotation, a memory's places, and the decoder's tokens."""
        rows, columns = cells.shape[:2]
        patches = _stretch(_stretch(self.background.transpose(0, 1), 4 * columns).transpose(0, 1), 4 * rows)
        patches = patches + self.tile.repeat(
            4 * rows // self.tile.shape[0], 4 * columns // self.tile.shape[1], 1
        )
        cells = cells.reshape(-1, 2)
        extent = cells[-1] + 1
        # Rotation is relative, so counting from the centre changes nothing within one grid, and it keeps an
        # object in line with its memories from grids of other sizes.
        angles = ((cells - extent / 2)[:, :, None] * self.frequencies).flatten(1)
        rotation = torch.cat([angles.cos(), angles.sin()], 1)
        queries, memory = (_sine((cells + 1) / extent, width) for width in self.widths)
        decoder = _fourier((cells + 0.5) / extent, self.gaussian)
        places = with_blocks(torch.cat([memory, rotation], 1), rows, columns)
        return patches[None], 0.1 * queries, rotation, places, decoder


class PromptTokens(nn.Module):
    """The decoder's tokens for clicks and box corners."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        decoder, prompts = model.mask_decoder, model.prompt_encoder
        outputs = decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens
        self.outputs = nn.Buffer(torch.cat([table.weight for table in outputs]).detach())
        self.kinds = nn.Buffer(
            torch.cat([prompts.not_a_point_embed.weight, prompts.point_embed.weight]).detach()
        )
        self.gaussian = nn.Buffer(prompts.shared_embedding.positional_embedding)

    def forward(self, points: Tensor, kinds: Tensor) -> tuple[Tensor]:
        """`points` (objects, points, 2) are x and y as shares of the window. `kinds` (objects, points) are
        0 for padding, 1 and 2 for clicks off and on the object, and 3 and 4 for a box's corners."""
        tokens = _fourier(points, self.gaussian) * (kinds > 0)[:, :, None] + self.kinds[kinds]
        return (torch.cat([self.outputs.expand(points.shape[0], -1, -1), tokens], 1),)


class PointerTokens(nn.Module):
    """Object pointers, cut to the width of a memory's tokens and laid out like them."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        self.projection = model.temporal_positional_encoding_projection_layer
        self.longest_age = model.config.max_object_pointers_in_encoder - 1
        self.width, self.memory_width = model.hidden_dim, model.mem_dim

    def forward(self, pointers: Tensor, ages: Tensor) -> tuple[Tensor, Tensor]:
        """From pointers (count, 256) and their ages in frames to values, and places that do not rotate."""
        positions = self.projection(get_1d_sine_pe(ages / self.longest_age, self.width))
        values = pointers.reshape(-1, self.memory_width)
        positions = positions.repeat(1, self.width // self.memory_width).reshape(-1, self.memory_width)
        ones = torch.ones_like(values[:, :1]).expand(-1, self.width // 2)
        return values, torch.cat([positions, ones, 0 * ones], 1)


def _stretch(x: Tensor, length: int) -> Tensor:
    """Resample the first of three axes, bicubically. As a matrix product it is many times faster."""
    old = int(x.shape[0])
    identity = torch.eye(old, device=x.device)[None, None]
    matrix = functional.interpolate(identity, size=(length, old), mode="bicubic").reshape(-1, old)
    return (matrix @ x.reshape(old, -1)).reshape(length, x.shape[1], x.shape[2])


def _sine(shares: Tensor, width: int) -> Tensor:
    periods = 10000 ** (torch.arange(0, width // 2, 2, device=shares.device) / (width // 2))
    angles = 2 * math.pi * shares.flip(1)[:, :, None] / periods
    return torch.stack([angles.sin(), angles.cos()], 3).flatten(1)


def _fourier(shares: Tensor, gaussian: Tensor) -> Tensor:
    angles = 2 * math.pi * ((2 * shares - 1) @ gaussian)
    return torch.cat([angles.sin(), angles.cos()], -1)
