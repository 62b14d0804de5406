"""From a job's frames to a run folder: the stored run, resuming it, and the files made from it."""

from masktrail.results.output import Output
from masktrail.results.recorder import Progress, Recorder, Summary

__all__ = ["Output", "Progress", "Recorder", "Summary"]
