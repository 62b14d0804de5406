"""Scoring boxes on held-out frames, as `detect` would find them, and choosing the model's threshold."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from masktrail.core import Clip, Frame, Instance
from masktrail.core.boxes import centres, shared_area
from masktrail.detect.search import Search
from masktrail.metrics.average_precision import RECALLS, match_tracks, precision_at
from masktrail.metrics.comparison import compare
from masktrail.metrics.track_overlap import TrackOverlaps
from masktrail.models.ht_vis import HtVis, HtVisSettings
from masktrail.train.data.corpus import Corpus, Example
from masktrail.train.task import Figures

_MOST_FRAMES, _MOST_PIXELS = 200, 24e6
_LEAST_SCORE = 0.15
_THRESHOLDS = 0.15, 0.5


def validate(detector: HtVis, corpus: Corpus) -> tuple[Figures, HtVisSettings]:
    """AP, AP50 and the best F1 over all classes at once. A box counts only under the right class."""
    examples = [example for example in corpus.examples if example.objects or example.complete]
    longest = detector.settings.longest_side or np.inf
    pixels = sum(np.prod(example.size) * min(longest / max(example.size), 1) ** 2 for example in examples)
    examples = sorted(examples, key=lambda example: not example.objects)
    examples = examples[:: int(max(pixels / _MOST_PIXELS, len(examples) / _MOST_FRAMES)) + 1]
    search = Search(detector, range(len(detector.labels)), _LEAST_SCORE, None)
    pairs = [_pair(str(number), example, search, corpus) for number, example in enumerate(examples)]
    overlaps = TrackOverlaps.of(compare(pairs, None, (), False))
    hits = match_tracks(overlaps, overlaps.ranking.tolist(), overlaps.wanted)[0][:, overlaps.ranking]
    objects = int(overlaps.wanted.sum())
    precision = [precision_at(RECALLS, row, objects).mean() for row in hits]
    f1 = 2 * hits[0].cumsum() / (objects + np.arange(1, hits.shape[1] + 1))
    figures = {"AP": float(np.mean(precision)), "AP50": float(precision[0]), "F1": float(f1.max(initial=0))}
    settings = detector.settings
    # Without a completely labelled region there are no false alarms to weigh.
    if figures["F1"] and any(example.complete for example in examples):
        scores = np.append(overlaps.comparison.prediction.score[overlaps.ranking], _LEAST_SCORE)
        near_best = np.flatnonzero(f1 > 0.99 * f1.max())
        # The middle of the range of thresholds that do about equally well.
        threshold = np.clip((scores[near_best[0]] + scores[near_best[-1] + 1]) / 2, *_THRESHOLDS)
        settings = replace(settings, min_score=round(float(threshold), 2))
    return figures, settings


def _pair(name: str, example: Example, search: Search, corpus: Corpus) -> tuple[Clip, Clip]:
    search.reset()
    truth = tuple(replace(item, id=number, mask=None) for number, item in enumerate(example.objects, 1))
    boxes, found = np.reshape([item.box for item in truth], (-1, 4)), []
    for number, item in enumerate(search.run(corpus.sheet(example).pixels, 0), 1):
        label = search.detector.labels[item.votes.argmax()]
        # A find that may be of an unlabelled object is neither right nor wrong.
        judged = example.knows(centres(item.box)[None])[0] or shared_area(boxes, item.box).any()
        if judged and label in example.classes:
            found.append(Instance(number, tuple(item.box.tolist()), None, label, item.score))
    names = dict(enumerate(search.detector.labels))
    true, drawn = (
        Clip(name, [Frame(0, tuple(each), example.size)], Path(name), still=True, categories=names)
        for each in (truth, found)
    )
    return true, drawn
