"""A ResNet whose batch norm has frozen statistics, as both papers train it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torchvision import models

from masktrail.core import MasktrailError

_MEAN, _DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
WIDTHS = {"resnet18": (64, 128, 256, 512), "resnet50": (256, 512, 1024, 2048)}


def standardised(pixels: Tensor) -> Tensor:
    """From uint8 RGB (batch, height, width, 3) to ImageNet's levels (batch, 3, height, width)."""
    # TensorRT takes bytes only if the first thing done to them is a cast.
    levels = pixels.float().permute(0, 3, 1, 2)
    return (levels - levels.new_tensor(_MEAN)[:, None, None]) / levels.new_tensor(_DEVIATION)[:, None, None]


class FoldedConv(nn.Conv2d):
    """A convolution and the frozen batch norm after it. Scaling the weights saves a pass over the output."""

    gain: Tensor

    def __init__(self, like: nn.Conv2d, inputs: int) -> None:
        super().__init__(inputs, like.out_channels, like.kernel_size[0], like.stride[0], int(like.padding[0]))
        self.register_buffer("gain", torch.ones(like.out_channels))

    def forward(self, features: Tensor) -> Tensor:
        return self._conv_forward(features, self.weight * self.gain[:, None, None, None], self.bias)


class Trunk(nn.Module):
    """The stem and the first `stages` of `resnet18` or `resnet50`. Their outputs have strides 4, 8 and on."""

    def __init__(self, name: str, stages: int, inputs: int = 3) -> None:
        super().__init__()
        resnet = getattr(models, name)(norm_layer=nn.Identity)
        self.conv1 = FoldedConv(resnet.conv1, inputs)
        self.stages = nn.ModuleDict({f"layer{n}": getattr(resnet, f"layer{n}") for n in range(1, stages + 1)})
        for path, layer in list(self.stages.named_modules()):
            if isinstance(layer, nn.Conv2d):
                self.stages.set_submodule(path, FoldedConv(layer, layer.in_channels))
        self.widths = WIDTHS[name][:stages]

    def forward(self, image: Tensor) -> list[Tensor]:
        """The pooled stem, and then each stage."""
        # Pooling first gives the same as rectifying first, on a quarter of the pixels.
        stem = self.conv1(image)
        frozen = self.training and not stem.requires_grad
        features = [(_pooled(stem) if frozen else nn.functional.max_pool2d(stem, 3, 2, 1)).relu()]
        for stage in self.stages.values():
            features.append(stage(features[-1]))
        return features

    def freeze(self, stages: int) -> None:
        """Stop the stem and the first `stages` from learning."""
        for part in [self.conv1, *self.stages.values()][: stages + 1] if stages else ():
            part.requires_grad_(False)

    @torch.no_grad()
    def take(self, weights: Mapping[str, Tensor], source: str) -> None:
        """Fold in a ResNet's weights, named as in torchvision under any prefix. Further inputs start at 0."""
        stem = min((name for name in weights if name.endswith("conv1.weight")), key=len, default="")
        prefix = stem.removesuffix("conv1.weight")
        for path, layer in self.named_modules():
            if not isinstance(layer, FoldedConv):
                continue
            conv = path.removeprefix("stages.")
            norm = prefix + conv.replace("conv", "bn").replace("downsample.0", "downsample.1")
            try:
                weight, shift = weights[f"{prefix}{conv}.weight"], weights.get(f"{prefix}{conv}.bias", 0)
                layer.weight.zero_()
                (layer.weight[:, : weight.shape[1]] if layer is self.conv1 else layer.weight).copy_(weight)
                layer.gain.copy_(weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt())
                assert layer.bias is not None
                layer.bias.copy_(
                    weights[f"{norm}.bias"] + layer.gain * (shift - weights[f"{norm}.running_mean"])
                )
            except (KeyError, RuntimeError) as error:
                raise MasktrailError(f"{source} has no ResNet that fits this model, at {conv}") from error
            # Batch norm leaves the scale of weights free, and checkpoints differ tenfold in it. A learning
            # rate would mean something else for each.
            scale = weight.float().std() * weight[0].numel() ** 0.5
            layer.weight /= scale
            layer.gain *= scale


def _pooled(features: Tensor) -> Tensor:
    """Max pooling, for even sides. torch's also finds indices, which is a tenth of a step on a CPU."""
    for _ in range(2):
        even, odd = features[:, :, ::2], features[:, :, 1::2]
        features = torch.maximum(even, odd)
        features[:, :, 1:].clamp_(min=odd[:, :, :-1])
        features = features.transpose(2, 3)
    return features
