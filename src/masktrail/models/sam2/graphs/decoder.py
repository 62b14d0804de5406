"""SAM 2.1's mask decoder, and the ways into it that use no memory."""

import torch
from torch import Tensor, nn
from transformers import Sam2VideoModel

from masktrail.models.sam2.graphs.layers import linear_from


class Unconditioned(nn.Module):
    """The decoder's input for an object of which nothing is remembered."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        self.offset = nn.Buffer(
            (model.no_memory_embedding + model.prompt_encoder.no_mask_embed.weight).detach()
        )

    def forward(self, features: Tensor) -> tuple[Tensor]:
        return (features + self.offset,)


class MaskConditioned(nn.Module):
    """The decoder's input for an object whose mask is given."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        self.embed = nn.Sequential(model.mask_downsample, model.prompt_encoder.mask_embed)

    def forward(self, features: Tensor, mask: Tensor) -> tuple[Tensor]:
        """`mask` (1, 1, 16 rows, 16 columns) is 1 on the object and 0 off it."""
        return (features + self.embed(mask).permute(0, 2, 3, 1),)


class Decode(nn.Module):
    """Four candidate masks for each of some objects in one window."""

    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        decoder = model.mask_decoder
        self.transformer, self.hypernetworks = decoder.transformer, decoder.output_hypernetworks_mlps
        self.upscale = nn.ModuleList(
            _Upscale(layer) for layer in (decoder.upscale_conv1, decoder.upscale_conv2)
        )
        self.norm, self.activation = decoder.upscale_layer_norm, decoder.activation
        self.quality, self.presence = decoder.iou_prediction_head, decoder.pred_obj_score_head
        self.pointer, self.no_pointer = model.object_pointer_proj, model.no_object_pointer

    def forward(
        self, features: Tensor, middle: Tensor, fine: Tensor, positions: Tensor, tokens: Tensor
    ) -> tuple[Tensor, ...]:
        """Gives logits (objects, 4, 4 rows, 4 columns), the IoU that each candidate expects (objects, 4), the
        logit that the object is there (objects, 1), and pointers (objects, 5, 256), the last for absence."""
        objects, (rows, columns) = tokens.shape[0], features.shape[1:3]
        image = features.expand(objects, -1, -1, -1).permute(0, 3, 1, 2)
        positions = positions.reshape(1, rows, columns, -1).permute(0, 3, 1, 2)
        tokens, image = self.transformer(tokens[:, None], image, positions, attention_similarity=None)
        x = self.upscale[0](image.reshape(objects, rows, columns, -1)) + middle
        x = self.activation(nn.LayerNorm.forward(self.norm, x))
        x = self.activation(self.upscale[1](x) + fine)
        tokens = tokens[:, 0]
        kernels = torch.stack([network(tokens[:, 2 + i]) for i, network in enumerate(self.hypernetworks)], 1)
        logits = (kernels @ x.flatten(1, 2).transpose(1, 2)).reshape(objects, 4, 4 * rows, 4 * columns)
        pointers = torch.cat([self.pointer(tokens[:, 2:6]), self.no_pointer.expand(objects, 1, -1)], 1)
        return logits, self.quality(tokens[:, 1]), self.presence(tokens[:, 0]), pointers


class _Upscale(nn.Module):
    """A 2x2 transposed convolution of stride 2 as one matrix product, with channels last."""

    def __init__(self, layer: nn.ConvTranspose2d) -> None:
        super().__init__()
        self.linear = linear_from(
            layer.weight.permute(2, 3, 1, 0).flatten(0, 2), layer.get_parameter("bias").repeat(4)
        )

    def forward(self, x: Tensor) -> Tensor:
        objects, rows, columns = x.shape[:3]
        blocks = self.linear(x).reshape(objects * rows, columns, 2, -1)
        return blocks.transpose(1, 2).reshape(objects, 2 * rows, 2 * columns, -1)
