"""Video AP on held-out clips, with the paper's association. Held-out stills are made into clips."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Clip, Frame, Instance, Mask
from masktrail.detect import DetectSession
from masktrail.metrics import score_vis
from masktrail.train.data.corpus import Corpus
from masktrail.train.ht_vis.filming import Director
from masktrail.train.ht_vis.recipes import HtVisRecipe
from masktrail.train.options import Options
from masktrail.train.task import Figures
from masktrail.train.workshop import masked

_CLIPS, _FRAMES = 40, 6
_FILMING = HtVisRecipe(crop=320, zoom=1.2, light=0.3, copies=2.0)
_LEAST_SCORE = 0.1

Take = Iterator[tuple[NDArray[np.uint8], tuple[Instance, ...]]]


def judge(held: list[Clip], options: Options, scratch: Path) -> Callable[[Path], Figures]:
    """Gives the function that scores a model folder."""
    corpus = Corpus(masked(held, options, "held"), scratch)

    def takes() -> Iterator[Take]:
        if videos := [reel for reel in corpus.reels if len(reel) > 1]:
            return (((corpus.sheet(each).pixels, each.objects) for each in reel) for reel in videos)
        director = Director(corpus, _FILMING, 0)
        return (_simulated(director, seed) for seed in range(_CLIPS))

    def score(model: Path) -> Figures:
        session = DetectSession(
            model=model, association="paper", min_score=_LEAST_SCORE, device=options.device
        )
        pairs = []
        for number, take in enumerate(takes()):
            session.reset()
            both = [(objects, session.step(pixels)) for pixels, objects in take]
            truth = [Frame(found.index, objects, found.size) for objects, found in both]
            pairs.append(
                (Clip(str(number), truth, Path("held out")), Clip(str(number), [f for _, f in both], model))
            )
        summary = score_vis(pairs, max_tracks=1000).summary
        return {name: summary[name] or 0.0 for name in ("AP", "AP50", "AP75", "AR1", "AR10")}

    return score


def _simulated(director: Director, seed: int) -> Take:
    ids: dict[int, int] = {}
    for shot in director.film(np.random.default_rng(seed), _FRAMES):
        masks = ((actor, Mask.from_array(shot.view.slots == actor.slot)) for actor in shot.actors)
        objects = (
            Instance(ids.setdefault(actor.identity, len(ids) + 1), mask.box, mask, actor.label)
            for actor, mask in masks
            if mask.area
        )
        yield shot.view.pixels, tuple(objects)
