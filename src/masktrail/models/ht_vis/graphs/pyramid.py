"""The encoder: a ResNet under a five-level feature pyramid."""

from torch import Tensor, nn

from masktrail.models.ht_vis.settings import HtVisSettings
from masktrail.models.layers.basic import conv, scaled
from masktrail.models.layers.trunk import Trunk, standardised


class Pyramid(nn.Module):
    def __init__(self, settings: HtVisSettings) -> None:
        super().__init__()
        narrow, width = settings.backbone == "resnet18", settings.width
        self.trunk = Trunk(settings.backbone, 3 if narrow else 4)
        widths = self.trunk.widths[1:]
        self.last_stage = nn.Sequential(_Block(widths[-1], 2), _Block(widths[-1], 1)) if narrow else None
        # Group norm's statistics change between a crop and a whole frame. Batch norm's do not.
        norm = nn.Identity if settings.group_norm else nn.BatchNorm2d
        self.laterals = nn.ModuleList(
            nn.Sequential(scaled(conv(inputs, width, 1), 0.7), norm(width))
            for inputs in [*widths, widths[-1]][:3]
        )
        self.outputs = nn.ModuleList(scaled(conv(width, width), 0.5) for _ in range(3))
        self.coarser = nn.ModuleList(scaled(conv(width, width, stride=2), 0.5) for _ in range(2))

    def forward(self, pixels: Tensor) -> tuple[Tensor, list[Tensor]]:
        """From uint8 RGB (batch, height, width, 3): the first stage, and the levels P3 to P7."""
        _, fine, *stages = self.trunk(standardised(pixels))
        if self.last_stage:
            stages.append(self.last_stage(stages[-1]))
        merged = [lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True)]
        for place in 1, 0:
            merged[place] = merged[place] + nn.functional.interpolate(merged[place + 1], scale_factor=2)
        levels = [output(level) for output, level in zip(self.outputs, merged, strict=True)]
        for layer in self.coarser:
            levels.append(layer(levels[-1]))
        return fine, levels


class _Block(nn.Module):
    def __init__(self, width: int, stride: int) -> None:
        super().__init__()
        self.shortcut = nn.MaxPool2d(stride) if stride > 1 else nn.Identity()
        self.branch = nn.Sequential(
            conv(width, width, stride=stride), nn.ReLU(True), scaled(conv(width, width), 0)
        )

    def forward(self, features: Tensor) -> Tensor:
        return (self.shortcut(features) + self.branch(features)).relu()
