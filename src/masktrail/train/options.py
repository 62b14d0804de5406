"""What a user asks of a training run, and what they get."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.core.settings import Changes
from masktrail.results import Progress


@dataclass(frozen=True)
class Options:
    """Training ends after `steps` in all or after `minutes`. With neither, the recipe decides.

    `size` is `lite` or `paper`, and `recipe` is `quick` or `paper`. `init` is a model to start from, which
    then gives the size. `settings` change single fields of either. `report` is given lines for people.
    Unless it is to `validate`, a run keeps its last weights.
    """

    size: str | None = None
    recipe: str = "quick"
    init: str | Path | None = None
    settings: Changes = field(default_factory=dict)
    steps: int | None = None
    minutes: float | None = None
    seed: int = 0
    device: str = "auto"
    resume: bool = False
    overwrite: bool = False
    progress: Progress = lambda *_: None
    report: Callable[[str], None] = lambda _: None
    validate: bool = True

    def __post_init__(self) -> None:
        if self.size not in (None, "lite", "paper"):
            raise MasktrailError(f"unknown size {self.size!r}; choose lite or paper")
        if self.recipe not in ("quick", "paper"):
            raise MasktrailError(f"unknown recipe {self.recipe!r}; choose quick or paper")
        if self.device not in ("auto", "cpu", "cuda", "mps"):
            raise MasktrailError(
                f"unknown device {self.device!r} for training; choose auto, cpu, cuda or mps"
            )
        if self.size and self.init:
            raise MasktrailError("--init gives the model its size, so leave --size out")
        if self.resume and self.overwrite:
            raise MasktrailError("choose one of --resume and --overwrite")
        if self.steps is not None and self.steps < 0:
            raise MasktrailError(f"the steps are 0 or more, not {self.steps}")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise MasktrailError(f"the minutes are above 0, not {self.minutes:g}")
        if not 0 <= self.seed < 2**32:
            raise MasktrailError(f"the seed is from 0 to {2**32 - 1}, not {self.seed}")


@dataclass(frozen=True)
class Trained:
    """A finished run. `figures` are those of the kept weights on the held-out data, if there is any."""

    folder: Path
    steps: int
    seconds: float
    parameters: int
    figures: dict[str, float]
