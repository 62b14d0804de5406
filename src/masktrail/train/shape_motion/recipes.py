"""How the shape-and-motion network is taught."""

from dataclasses import dataclass, fields, replace

import numpy as np

from masktrail.core.settings import choice, number
from masktrail.train.task import Recipe

STEPS = {"quick": 6000, "paper": 480_000}
STATIC_DROPS, MAIN_DROPS = (150 / 300,), (125 / 150,)
_SKIPS = (0.1, 5), (0.2, 10), (0.3, 15), (0.4, 20), (0.9, 25), (np.inf, 5)


@dataclass(frozen=True)
class ShapeMotionRecipe(Recipe):
    """The defaults are `quick`. `batch` counts clips. The three stages share the steps by their weights."""

    batch: int = number(3, 1, 4096)
    trunk_rate: float = number(0.05, 0, 10)
    clip: float = number(1.0, 1e-3, 1e9)
    frozen_stages: int = number(2, 0, 4)
    motion_stage: float = number(0.05, 0, 1e6)
    static_stage: float = number(0.15, 0, 1e6)
    main_stage: float = number(0.8, 0, 1e6)
    motion_rate: float = number(2e-3, 0, 1)
    static_batch: int = number(1, 1, 16)
    """The factor on `batch` in static pretraining."""
    stills: float = number(0.6, 0, 1)
    """The share of simulated clips in main training. A few real videos would soon be known by heart."""
    crop: int = choice(224, *(side for side in range(160, 1025, 32) if side != 224))
    frames: int = number(3, 3, 8)
    second_object: float = number(0.25, 0, 1)
    """The share of steps with two objects in each clip."""
    pasting: float = number(1.0, 0, 1)
    """How readily objects from other pictures are added as the target, its twin or something in front."""
    steadiness: float = number(1.0, 0, 4)
    """0 moves each frame of a clip on its own, as STCN does. More makes more clips like smooth video."""
    dice: float = number(1.0, 0, 10)

    def for_motion(self) -> Recipe:
        """How the motion module is taught, alone or as the first stage."""
        common = {item.name: getattr(self, item.name) for item in fields(Recipe)}
        return replace(Recipe(**common), rate=self.motion_rate, batch=16)


RECIPES = {
    "quick": ShapeMotionRecipe(),
    "paper": ShapeMotionRecipe(
        optimiser="adam",
        rate=1e-5,
        trunk_rate=1.0,
        decay=1e-7,
        clip=1e9,
        warm_up=0.01,
        stepwise=True,
        batch=8,
        frozen_stages=0,
        motion_stage=30.0,
        static_stage=300.0,
        main_stage=150.0,
        motion_rate=2e-4,
        static_batch=2,
        stills=0.0,
        crop=384,
        second_object=1.0,
        pasting=0.0,
        steadiness=0.0,
        dice=0.0,
    ),
}


def largest_skip(done: float) -> int:
    """The frame-skip curriculum of main training, in frames of the video."""
    return next(skip for until, skip in _SKIPS if done < until)


def hardest_share(done: float) -> float:
    """The share of pixels that the bootstrapped loss keeps: STCN's steps 20k and 70k of 150k."""
    return float(np.interp(done, (20 / 150, 70 / 150), (1, 0.15)))
