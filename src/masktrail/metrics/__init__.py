"""Scores of predictions against ground truth."""

from masktrail.metrics.vos import VosScores, score_vos

__all__ = ["VosScores", "score_vos"]
