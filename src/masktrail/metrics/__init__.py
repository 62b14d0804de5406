"""Scores of predictions against ground truth. docs/scoring.md gives the rules."""

from masktrail.metrics.mot import MotScores, score_mot
from masktrail.metrics.pairing import pair_clips
from masktrail.metrics.presentation import Scores
from masktrail.metrics.vis import VisScores, score_vis
from masktrail.metrics.vos import VosScores, score_vos

__all__ = [
    "MotScores",
    "Scores",
    "VisScores",
    "VosScores",
    "pair_clips",
    "score_mot",
    "score_vis",
    "score_vos",
]
