"""What every model's task is built from: its data, its settings and the weights that it starts with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from masktrail.core import Clip
from masktrail.core.settings import changed, names_of, normalised
from masktrail.detect import add_masks
from masktrail.models.hub import Checkpoint
from masktrail.models.layers.trunk import Trunk
from masktrail.runtime.pytorch import PyTorchRuntime
from masktrail.train.data.corpus import Corpus
from masktrail.train.data.sources import Sources, read_sources
from masktrail.train.options import Options

S = TypeVar("S")
R = TypeVar("R")


@dataclass(frozen=True)
class Workshop:
    """`scratch` is an empty folder that lasts as long as the run."""

    sources: Sources
    options: Options
    device: torch.device
    scratch: Path

    @property
    def runtime(self) -> PyTorchRuntime:
        """For validating the network as it is in memory."""
        return PyTorchRuntime(str(self.device), exact=False)

    def configured(self, settings: S, recipe: R) -> tuple[S, R]:
        """With the user's changes."""
        changes = normalised(self.options.settings, names_of(settings, recipe))
        return changed(settings, changes), changed(recipe, changes)

    def read(self, pictures: bool = True) -> tuple[list[str], list[Clip], list[Clip]]:
        """The classes, the clips to train on and the held-out ones."""
        classes, clips, held = read_sources(self.sources, self.options.seed, pictures)
        return classes, clips, held if self.options.validate else []

    def corpus(self, clips: list[Clip], name: str, masks: bool = True) -> Corpus:
        """With `masks`, SAM 2.1 outlines what has only a box."""
        return Corpus(masked(clips, self.options, name) if masks else clips, self.scratch / name)


def masked(clips: list[Clip], options: Options, name: str) -> list[Clip]:
    """With masks from SAM 2.1 for what has only a box."""

    def progress(_: str, done: int, total: int | None) -> None:
        options.progress(f"masking {name}", done, total)

    drawn = add_masks(clips, device=options.device, progress=progress)
    return [replace(clip, frames=list(clip.frames)) for clip in drawn]


def pretrain(trunk: Trunk, source: str, usual: str) -> None:
    """`source` is a recipe's `pretrained`."""
    if source != "none":
        checkpoint = Checkpoint.find(usual if source == "auto" else source)
        trunk.take(checkpoint.weights(), checkpoint.name)


def inherit(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Take each weight that has a place of its shape, so that modules can be added or left out."""
    own: dict[str, Any] = network.state_dict()
    fitting = {
        name: value for name, value in weights.items() if name in own and own[name].shape == value.shape
    }
    network.load_state_dict(fitting, strict=False)
