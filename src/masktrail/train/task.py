"""What the training loop needs to know of a model and its data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from masktrail.core.settings import choice, number

Batch = dict[str, NDArray[Any]]
Losses = Callable[[Any, dict[str, Tensor], float], dict[str, Tensor]]
"""From the network, a batch and the share of the stage that is done, to the named terms of the loss."""
Figures = dict[str, float]


@dataclass(frozen=True)
class Recipe:
    """How any of the models learns. Each adds fields of its own."""

    optimiser: str = choice("adamw", "adam", "sgd")
    rate: float = number(1e-3, 0, 1e30)
    trunk_rate: float = number(0.2, 0, 10)
    """The factor on `rate` for pretrained weights."""
    decay: float = number(0.03, 0, 1)
    clip: float = number(35.0, 1e-3, 1e9)
    """The largest norm of the gradient."""
    warm_up: float = number(0.03, 0, 1)
    """The share of a stage over which the rate rises."""
    stepwise: bool = False
    """Cut the rate to a tenth at the paper's points, and not along a cosine."""
    batch: int = number(8, 1, 4096)
    """For each process."""
    pretrained: str = "auto"
    """A Hub name or folder with the ResNet to start from, or `none`."""
    frozen_stages: int = number(1, 0, 4)
    half: bool = False
    """Store the weights in float16."""

    def pace(self, done: float, drops: Sequence[float]) -> float:
        """The rate once a share of a stage is `done`. `drops` are the paper's points, as shares."""
        rising = min(1 / 80 + done / self.warm_up, 1) if self.warm_up else 1
        falling = (
            0.1 ** sum(done >= drop for drop in drops)
            if self.stepwise
            else (1 + math.cos(math.pi * done)) / 2
        )
        return self.rate * rising * falling


@dataclass(frozen=True)
class Stage:
    """A `share` of the steps. Each step draws one batch, and makes an update for each of `losses`.

    `draw` and `rate` are given the share of the stage that is done. `draw` may run in several threads.
    """

    name: str
    share: float
    draw: Callable[[np.random.Generator, float], Batch]
    losses: Sequence[Losses]
    rate: Callable[[float], float]


@dataclass(frozen=True)
class Task:
    """`steps` is the recipe's length. `pretrained` holds the weights that learn at the recipe's `trunk_rate`.

    `validate` scores the network on held-out data, the figure that ranks checkpoints first, and gives the
    settings that suit it.
    """

    kind: str
    settings: Any
    classes: list[str]
    recipe: Recipe
    network: nn.Module
    pretrained: Sequence[nn.Module]
    stages: Sequence[Stage]
    steps: int
    validate: Callable[[], tuple[Figures, Any]] | None
    fingerprint: str
