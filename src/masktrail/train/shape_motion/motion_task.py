"""The motion module as a task of its own, and as the first stage of the whole network's."""

from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from masktrail.core import MasktrailError
from masktrail.models.folder import find_trained, load_weights, settings_of
from masktrail.models.shape_motion import SIZES, MotionPredictor, MotionSettings, graphs
from masktrail.models.shape_motion.graphs.network import MotionNetwork
from masktrail.train.data.corpus import Corpus
from masktrail.train.shape_motion.losses import dice_loss
from masktrail.train.shape_motion.recipes import RECIPES
from masktrail.train.shape_motion.tracks import Tracks
from masktrail.train.task import Figures, Recipe, Stage, Task
from masktrail.train.workshop import Workshop

_STEPS = {"quick": 2000, "paper": 30_000}


def prepare(workshop: Workshop) -> Task:
    options = workshop.options
    start = find_trained(options.init, "motion") if options.init else None
    if options.init and not start:
        raise MasktrailError(f"--init {options.init} is not the folder of a motion module")
    size = SIZES[options.size or "lite"]
    base = (
        settings_of(start, MotionSettings()) if start else MotionSettings(size.motion_width, size.motion_side)
    )
    settings, recipe = workshop.configured(base, RECIPES[options.recipe].for_motion())
    _, clips, held_clips = workshop.read(pictures=False)
    corpus, held = Corpus(clips, None), Corpus(held_clips, None)
    network = MotionNetwork(settings)
    if start:
        load_weights(network, start)
    stage = motion_stage(Tracks(corpus), settings, recipe, 1)
    scored = Tracks(held) if any(len(reel) > 2 for reel in held.reels) else None

    def validate() -> tuple[Figures, MotionSettings]:
        assert scored is not None
        runtime = workshop.runtime
        step = runtime.step(replace(graphs.foresee(network.motion, settings), exact=True))
        return scored.score(MotionPredictor(settings.motion_side, runtime, step)), settings

    check = validate if scored and scored.moving else None
    return Task(
        "motion",
        settings,
        [],
        recipe,
        network,
        [],
        [stage],
        _STEPS[options.recipe],
        check,
        corpus.fingerprint,
    )


def motion_stage(tracks: Tracks, settings: MotionSettings, recipe: Recipe, share: float) -> Stage:
    """Section 3.3.2: two updates a batch. The bank learns only in the first, which sees the target."""
    steps = [partial(_losses, sees_target=True), partial(_losses, sees_target=False)]

    def draw(random: Any, _: float) -> Any:
        return tracks.draw(random, settings.motion_side, recipe.batch)

    return Stage("motion", share, draw, steps, partial(recipe.pace, drops=()))


def _losses(
    network: MotionNetwork, batch: dict[str, Tensor], done: float, sees_target: bool
) -> dict[str, Tensor]:
    planes, (target, in_frame) = batch["planes"], batch["target"].chunk(2, 1)
    logits = network.motion(
        planes, batch["last"], functional.avg_pool2d(target, 2) if sees_target else None
    ).float()
    with torch.autocast(logits.device.type, enabled=False):
        error = functional.binary_cross_entropy_with_logits(logits, target, in_frame)
        return {"with q" if sees_target else "with p": error + dice_loss(logits.sigmoid() * in_frame, target)}
