"""The shape-and-motion network as a task for the training loop."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from masktrail.core import MasktrailError
from masktrail.models.folder import find_trained, settings_of
from masktrail.models.shape_motion import SIZES, MotionSettings, ShapeMotion, ShapeMotionSettings, graphs
from masktrail.models.shape_motion.graphs.network import ShapeMotionNetwork
from masktrail.models.shape_motion.graphs.stcn import take_stcn
from masktrail.train.checkpoint import read_tensors
from masktrail.train.data.corpus import Corpus
from masktrail.train.shape_motion.filming import Director
from masktrail.train.shape_motion.judging import score
from masktrail.train.shape_motion.losses import losses
from masktrail.train.shape_motion.motion_task import motion_stage
from masktrail.train.shape_motion.recipes import (
    MAIN_DROPS,
    RECIPES,
    STATIC_DROPS,
    STEPS,
    ShapeMotionRecipe,
    largest_skip,
)
from masktrail.train.shape_motion.tracks import Tracks
from masktrail.train.task import Figures, Stage, Task
from masktrail.train.workshop import Workshop, inherit, pretrain

_VALIDATED_FRAMES = 120


def prepare(workshop: Workshop) -> Task:
    network, recipe = _network(workshop)
    settings = network.settings
    _, clips, held_clips = workshop.read()
    corpus, held = workshop.corpus(clips, "train"), workshop.corpus(held_clips, "held")
    stages = _stages(corpus, recipe, settings)
    workshop.options.report(
        f"{len(corpus.examples)} frames to train on and {len(held.examples)} held out; "
        f"stages: {', '.join(stage.name for stage in stages)}"
    )

    def check() -> tuple[Figures, ShapeMotionSettings]:
        runtime = workshop.runtime
        steps = {name: runtime.step(graph) for name, graph in graphs.build(network).items()}
        return score(ShapeMotion(settings, runtime, steps), held, _VALIDATED_FRAMES), settings

    trunks = [trunk for trunk in (network.key_encoder.trunk, network.value_encoder.trunk) if trunk]
    steps = STEPS[workshop.options.recipe]
    return Task(
        "shape-motion",
        settings,
        [],
        recipe,
        network,
        trunks,
        stages,
        steps,
        check if held.examples else None,
        corpus.fingerprint,
    )


def _network(workshop: Workshop) -> tuple[ShapeMotionNetwork, ShapeMotionRecipe]:
    """With the weights that training starts from, and the recipe that suits them."""
    options, recipe = workshop.options, RECIPES[workshop.options.recipe]
    stcn = Path(options.init) if options.init and Path(options.init).is_file() else None
    start = find_trained(options.init, "shape-motion", "motion") if options.init and not stcn else None
    if options.init and not (start or stcn):
        raise MasktrailError(
            f"--init {options.init} is neither STCN's checkpoint nor a model folder of this kind"
        )
    whole = start is not None and start.config["model"] == "shape-motion"
    base = SIZES["paper" if stcn else options.size or "lite"]
    if start and whole:
        base = settings_of(start, base)
    elif start:
        motion = settings_of(start, MotionSettings())
        base = replace(SIZES["paper" if motion.motion_width > 64 else "lite"], **vars(motion))
    if start and base.motion:
        recipe = replace(recipe, motion_stage=0.0)
    if stcn or whole:
        # What has been learnt is not to be shaken loose.
        recipe = replace(recipe, static_stage=0.0)
    if base.backbone == "resnet50" and options.recipe == "quick":
        recipe = replace(recipe, rate=1e-5 if stcn else 1e-4)
    settings, recipe = workshop.configured(base, recipe)
    network = ShapeMotionNetwork(settings)
    if stcn:
        weights = read_tensors(stcn)
        take_stcn(network, weights if isinstance(weights, dict) else {}, str(stcn))
    elif not whole:
        pretrain(network.key_encoder.trunk, recipe.pretrained, f"timm/{settings.backbone}.a1_in1k")
        if network.value_encoder.trunk and recipe.pretrained != "none":
            pretrain(network.value_encoder.trunk, "auto", "timm/resnet18.a1_in1k")
    if start:
        if whole and (settings.backbone, settings.width) != (base.backbone, base.width):
            raise MasktrailError(f"the backbone and width of {start.name} cannot be changed")
        inherit(network, start.weights())
    network.key_encoder.trunk.freeze(recipe.frozen_stages)
    return network, recipe


def _stages(corpus: Corpus, recipe: ShapeMotionRecipe, settings: ShapeMotionSettings) -> list[Stage]:
    director, objective = Director(corpus, recipe, settings), [partial(losses, dice=recipe.dice)]
    if not (recipe.static_stage or recipe.main_stage):
        raise MasktrailError(
            "static_stage and main_stage are both 0; to train the motion module alone, use train motion"
        )

    def still(random: Any, _: float) -> Any:
        return director.draw(random, recipe.batch * recipe.static_batch, 0)

    def moving(random: Any, done: float) -> Any:
        return director.draw(random, recipe.batch, largest_skip(done))

    static_rate, main_rate = partial(recipe.pace, drops=STATIC_DROPS), partial(recipe.pace, drops=MAIN_DROPS)
    if recipe.main_stage and not recipe.stepwise:
        # In a short run the rate falls once, in the last stage.
        static_rate = partial(replace(recipe, stepwise=True, warm_up=0.15).pace, drops=())
    stages = [
        Stage("static", recipe.static_stage, still, objective, static_rate),
        Stage("main", recipe.main_stage, moving, objective, main_rate),
    ]
    if settings.motion and recipe.motion_stage:
        stages.insert(0, motion_stage(Tracks(corpus), settings, recipe.for_motion(), recipe.motion_stage))
    return [stage for stage in stages if stage.share]
