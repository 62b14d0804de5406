"""J&F on held-out clips, as `follow` would mask them. A held-out still is made into a clip."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Clip, Frame, Instance, Mask
from masktrail.follow import FollowSession, Prompt
from masktrail.metrics import score_vos
from masktrail.models.hub import Checkpoint
from masktrail.models.shape_motion import ShapeMotion
from masktrail.runtime import open_runtime
from masktrail.train.data.corpus import Corpus
from masktrail.train.options import Options
from masktrail.train.shape_motion.filming import Director
from masktrail.train.shape_motion.recipes import ShapeMotionRecipe
from masktrail.train.task import Figures
from masktrail.train.workshop import masked

_SIMULATED_FRAMES = 6

Take = Iterator[tuple[NDArray[np.uint8], tuple[Instance, ...]]]


def judge(held: list[Clip], options: Options, scratch: Path) -> Callable[[Path], Figures]:
    """Gives the function that scores a model folder on every held-out frame."""
    corpus, runtime = Corpus(masked(held, options, "held"), scratch), open_runtime(options.device)
    return lambda model: score(ShapeMotion.open(Checkpoint.find(model), runtime), corpus, sys.maxsize)


def score(network: ShapeMotion, corpus: Corpus, most_frames: int) -> Figures:
    """About `most_frames` are shared among the clips, each from its start."""
    videos = [reel for reel in corpus.reels if len(reel) > 2 and reel[0].objects]
    videos = videos[:: len(videos) * 10 // most_frames + 1]
    takes: list[Take] = [
        islice(
            ((corpus.sheet(each).pixels, each.objects) for each in reel), max(most_frames // len(videos), 3)
        )
        for reel in videos
    ]
    if not takes:
        recipe = ShapeMotionRecipe()
        director = Director(corpus, recipe, network.settings)
        takes = [
            _simulated(director, seed)
            for seed in range(min(len(corpus.reels), most_frames // _SIMULATED_FRAMES))
        ]
        # Simulated clips are small, and are seen as they are.
        network = replace(network, settings=replace(network.settings, short_side=recipe.crop))
    session, pairs = FollowSession(model=network), []
    for number, take in enumerate(takes):
        session.reset()
        truth: list[Frame] = []
        found: list[Frame] = []
        for index, (pixels, objects) in enumerate(take):
            found.append(
                session.step(pixels, [] if index else [Prompt(item.id, mask=item.mask) for item in objects])
            )
            followed = {item.id for item in (truth[0].instances if truth else objects)}
            truth.append(Frame(index, tuple(item for item in objects if item.id in followed), found[-1].size))
        pairs.append((Clip(str(number), truth, Path("held out")), Clip(str(number), found, Path("followed"))))
    summary = score_vos(pairs).summary
    return {name: summary[f"{name}-Mean"] or 0.0 for name in ("J&F", "J", "F")}


def _simulated(director: Director, seed: int) -> Take:
    random = np.random.default_rng(seed)
    pixels, planes = director.film(random, _SIMULATED_FRAMES, 1, 0)
    for picture, plane in zip(pixels, planes, strict=True):
        mask = Mask.from_array(plane[0])
        yield picture, (Instance(1, mask.box, mask),) if mask.area else ()
