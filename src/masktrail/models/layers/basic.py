"""Short names for what every network here is made of."""

from torch import Tensor, nn


def conv(inputs: int, outputs: int, side: int = 3, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    """A convolution that keeps the size but for its stride, and the variance through a ReLU."""
    layer = nn.Conv2d(inputs, outputs, side, stride, dilation * (side // 2), dilation)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return biased(layer, 0)


def scaled(layer: nn.Conv2d, factor: float) -> nn.Conv2d:
    """With a `factor` of 0, a branch that ends in `layer` starts as an exact no-op."""
    layer.weight.data.mul_(factor)
    return layer


def biased(layer: nn.Conv2d, value: float) -> nn.Conv2d:
    assert layer.bias is not None
    nn.init.constant_(layer.bias, value)
    return layer


def enlarged(features: Tensor, factor: int) -> Tensor:
    """Bilinear."""
    return (
        nn.functional.interpolate(features, scale_factor=factor, mode="bilinear") if factor > 1 else features
    )


def as_rows(features: Tensor) -> Tensor:
    """From (batch, channels, height, width) to (batch, height * width, channels)."""
    return features.permute(0, 2, 3, 1).flatten(1, 2)
