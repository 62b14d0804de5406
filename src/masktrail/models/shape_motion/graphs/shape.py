"""The object shape extraction module (section 3.2). All of it is at stride 4."""

import torch
from torch import Tensor, nn

from masktrail.models.layers.basic import biased, conv, enlarged, scaled
from masktrail.models.shape_motion.graphs.blocks import ResBlock


class GatedConv(nn.Module):
    """Section 3.2.2: a residual block, and then a gate from deeper features that weighs each place."""

    def __init__(self, inputs: int, outputs: int, deeper: int) -> None:
        super().__init__()
        self.block = nn.Sequential(ResBlock(inputs, inputs), scaled(conv(inputs, outputs, 1), 0.7))
        self.project = scaled(conv(deeper, 1, 1), 0.5)
        self.gate = nn.Sequential(conv(outputs + 1, outputs + 1, 1), nn.ReLU(True), conv(outputs + 1, 1, 1))
        self.mix = nn.Conv2d(outputs, outputs, 1, bias=False)

    def forward(self, shape: Tensor, deeper: Tensor, factor: int) -> Tensor:
        """`deeper` is coarser than `shape` by `factor`."""
        shape = self.block(shape)
        attention = self.gate(torch.cat([shape, enlarged(self.project(deeper), factor)], 1)).sigmoid()
        return self.mix(shape * (1 + attention))


class ShapeStream(nn.Module):
    """Section 3.2.1. The first two gates are the frame's, and the last is each object's memory readout."""

    def __init__(self, width: int, trunk_widths: tuple[int, ...], readout: int) -> None:
        super().__init__()
        widths = [max(width // 2**step, 8) for step in range(4)]
        self.start = scaled(conv(64, width, 1), 0.7)
        self.gates = nn.ModuleList(
            GatedConv(inputs, outputs, deeper)
            for inputs, outputs, deeper in zip(widths, widths[1:], (*trunk_widths[1:], readout), strict=False)
        )
        self.edges = biased(conv(widths[-1], 1, 1), -1)
        self.with_gradient = conv(2, 1, 1)
        self.with_gradient.weight.data.copy_(torch.tensor([6.0, 1.0])[:, None, None])
        biased(self.with_gradient, -3)
        sobel = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
        self.sobel: Tensor
        self.register_buffer("sobel", torch.stack([sobel, sobel.T])[:, None] / (4 * 255), persistent=False)

    def of_frame(self, pixels: Tensor, stages: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The stream as far as all objects share it, and the picture's gradient."""
        stem, _, stride_8, stride_16 = stages
        shape = self.gates[1](self.gates[0](self.start(stem), stride_8, 2), stride_16, 4)
        grey = nn.functional.avg_pool2d(pixels.float().permute(0, 3, 1, 2), 2).mean(1, True)
        gradient = nn.functional.conv2d(grey, self.sobel, padding=1).float().square().sum(1, True).sqrt()
        return shape, nn.functional.avg_pool2d(gradient, 2)

    def forward(self, shape: Tensor, gradient: Tensor, readout: Tensor) -> tuple[Tensor, Tensor]:
        """An object's edge logits, which are supervised, and its shape map from 0 to 1."""
        edges = self.edges(self.gates[2](shape, readout, 4))
        return edges, self.with_gradient(torch.cat([edges.sigmoid(), gradient], 1)).sigmoid()


class Constraint(nn.Module):
    """Section 3.2.3: the previous mask says where the shape can be."""

    def __init__(self) -> None:
        super().__init__()
        self.prior = biased(scaled(conv(2, 1), 0.1), -2)
        self.prior.weight.data[:, 0] = 0.6

    def forward(self, shape_map: Tensor, previous: Tensor) -> Tensor:
        return shape_map * self.prior(torch.cat([previous, shape_map], 1)).sigmoid()


class Injection(nn.Module):
    """Adds the shape map to the readout, each cell with its own 4x4 patch. It starts as a no-op."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = biased(scaled(nn.Conv2d(1, width, 4, 4), 0), 0)

    def forward(self, readout: Tensor, shape_map: Tensor) -> Tensor:
        return readout + self.project(shape_map)


class Refinement(nn.Module):
    """Section 3.2.3: a correction to the logits, from the decoder's features and the shape. At first 0."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.from_features, self.from_shape = conv(inputs, width), conv(1, width)
        self.correct = scaled(conv(width, 1), 0)

    def forward(self, features: Tensor, shape_map: Tensor) -> Tensor:
        # The sum is the convolution of their concatenation, without its copy and its odd width.
        return self.correct((self.from_features(features) + self.from_shape(shape_map)).relu())
