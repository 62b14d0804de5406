"""Train the papers' networks on your own labels. docs/training.md is the manual."""

from masktrail.train.ablation import ablate
from masktrail.train.data.sources import Sources
from masktrail.train.job import train
from masktrail.train.options import Options, Trained

__all__ = ["Options", "Sources", "Trained", "ablate", "train"]
