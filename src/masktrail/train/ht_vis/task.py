"""HT-VIS as a task for the training loop."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from masktrail.core import Clip, MasktrailError, MasktrailWarning
from masktrail.core.boxes import box_area
from masktrail.core.names import class_key
from masktrail.models.folder import find_trained, settings_of
from masktrail.models.ht_vis import SIZES, HtVis, HtVisSettings, graphs
from masktrail.models.ht_vis.graphs.network import HtVisNetwork
from masktrail.models.ht_vis.settings import STRIDES
from masktrail.models.hub import Checkpoint
from masktrail.train.ht_vis.filming import Director
from masktrail.train.ht_vis.losses import losses
from masktrail.train.ht_vis.recipes import DROPS, EPOCHS, QUICK_STEPS, RECIPES, HtVisRecipe
from masktrail.train.ht_vis.targets import REACH, draw_batch
from masktrail.train.ht_vis.validation import validate
from masktrail.train.task import Stage, Task
from masktrail.train.workshop import Workshop, inherit, pretrain

_STARTS = {"resnet18": "timm/resnet18.a1_in1k", "resnet50": "facebook/detr-resnet-50"}
_PAPER_SIDE, _PAPER_WARM_UP = 640, 1000
_WIDEST_AT_FULL_RATE = 96
_SMALLEST = 24
"""Pixels that small objects keep when frames are shrunk so that large ones fit a crop."""


def prepare(workshop: Workshop) -> Task:
    options = workshop.options
    start = find_trained(options.init, "ht-vis") if options.init else None
    if options.init and not start:
        raise MasktrailError(f"--init {options.init} is neither aerial nor the folder of an HT-VIS model")
    base = settings_of(start, HtVisSettings()) if start else SIZES[options.size or "lite"]
    settings, recipe = workshop.configured(base, RECIPES[options.recipe])
    classes, clips, held_clips = workshop.read()
    steps = QUICK_STEPS
    if options.recipe == "paper":
        steps = -(-2 * EPOCHS * sum(len(list(clip.frames)) for clip in clips) // recipe.batch)
        base = replace(base, nms=SIZES["paper"].nms)
        recipe = replace(recipe, warm_up=min(_PAPER_WARM_UP / steps, 0.25))
    elif settings.width > _WIDEST_AT_FULL_RATE:
        # Adam moves a wide layer's output further, and the basis masks then die in their ReLU.
        recipe = replace(recipe, rate=1e-4, trunk_rate=0.5)
    longest = _longest_side(clips, recipe) if recipe.crop else _PAPER_SIDE
    levels = sum(REACH * stride <= recipe.crop for stride in STRIDES) or len(STRIDES)
    settings, recipe = workshop.configured(replace(base, longest_side=longest, levels=levels), recipe)
    if not (recipe.crop or settings.longest_side >= 160):
        raise MasktrailError("whole frames need a longest_side of 160 or more")

    network = HtVisNetwork(settings, len(classes))
    if start:
        _take_over(network, classes, start)
    else:
        pretrain(network.pyramid.trunk, recipe.pretrained, _STARTS[settings.backbone])
    network.pyramid.trunk.freeze(recipe.frozen_stages)
    corpus, held = workshop.corpus(clips, "train"), workshop.corpus(held_clips, "held", masks=False)
    if not any(example.objects for example in corpus.examples):
        raise MasktrailError("no labelled object lies inside its picture")
    if not any(example.complete for example in corpus.examples):
        message = (
            "only some objects are labelled, so the model meets little real background and may raise false "
            "alarms; if every object of these classes is labelled, pass --labels complete"
        )
        warnings.warn(message, MasktrailWarning, 2)
    director = Director(corpus, recipe, settings.longest_side)
    options.report(
        f"{len(corpus.examples)} frames to train on and {len(held.examples)} held out; "
        f"{'top-down' if director.top_down else 'upright'} view; classes: {', '.join(classes)}"
    )
    runtime = workshop.runtime
    detector = HtVis(settings, tuple(classes), runtime, lambda: runtime.step(graphs.build(network)["find"]))
    draw = partial(draw_batch, director, recipe, classes)
    stage = Stage("main", 1, lambda random, _: draw(random), [losses], partial(recipe.pace, drops=DROPS))
    check = partial(validate, detector, held) if any(example.objects for example in held.examples) else None
    return Task(
        "ht-vis",
        settings,
        classes,
        recipe,
        network,
        [network.pyramid.trunk],
        [stage],
        steps,
        check,
        corpus.fingerprint,
    )


def _longest_side(clips: list[Clip], recipe: HtVisRecipe) -> int:
    """0, for frames as they are, unless their objects would not fit in a crop."""
    frames = [frame for clip in clips for frame in clip.frames if frame.size]
    sizes = np.sqrt(box_area([item.box for frame in frames for item in frame.instances if not item.crowd]))
    small, large = np.percentile(sizes, (10, 90)).clip(1)
    factor = max(0.5 * recipe.crop / large, _SMALLEST / small)
    longest = factor * np.median([max(frame.size or ()) for frame in frames])
    return int(np.clip(longest, 64, 4096)) if factor < 0.9 else 0


@torch.no_grad()
def _take_over(network: HtVisNetwork, classes: list[str], start: Checkpoint) -> None:
    """A class that the model knew keeps its weights. A new one starts from the mean of those."""
    weights, known = start.weights(), [class_key(name) for name in start.config["classes"]]
    if network.settings.backbone != start.config["settings"].get("backbone"):
        raise MasktrailError(f"the backbone of {start.name} cannot be changed")
    for part in "head.logits.weight", "head.logits.bias":
        rows = weights[part].float()
        keys = map(class_key, classes)
        weights[part] = torch.stack(
            [rows[known.index(key)] if key in known else rows.mean(0) for key in keys]
        )
    inherit(network, weights)
