"""How far a training run has come, by steps or by the clock, and the batches for that point."""

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from masktrail.train.task import Batch, Stage


@dataclass(frozen=True)
class Schedule:
    """The run ends after `steps` or `seconds`, whichever comes first. Either may be infinite."""

    stages: Sequence[Stage]
    steps: float
    seconds: float

    def done(self, step: int, elapsed: float) -> float:
        """From 0 to 1."""
        return min(max(step / self.steps, elapsed / self.seconds), 1) if self.steps else 1

    def stage_at(self, done: float) -> tuple[Stage, float]:
        """The stage, and the share of it that is done."""
        left = done * sum(stage.share for stage in self.stages)
        for stage in self.stages[:-1]:
            if left < stage.share:
                return stage, left / stage.share
            left -= stage.share
        return self.stages[-1], min(left / self.stages[-1].share, 1)


class Feed:
    """Draws batches ahead of the loop. Each has a seed of its own, so resuming needs no random state."""

    def __init__(self, schedule: Schedule, seed: int, process: int, on_cpu: bool) -> None:
        self._schedule, self._seed, self._process = schedule, seed, process
        self._ahead = 1 if on_cpu else min(os.cpu_count() or 1, 8)
        self._pool = ThreadPoolExecutor(self._ahead)
        self._pending: dict[int, tuple[Stage, Future[Batch]]] = {}

    def take(self, step: int, elapsed: float) -> Batch:
        for later in range(step, step + self._ahead + 1):
            stage, done = self._schedule.stage_at(self._schedule.done(later, elapsed))
            if later not in self._pending or self._pending[later][0] is not stage:
                random = np.random.default_rng([self._seed, self._process, later])
                self._pending[later] = stage, self._pool.submit(stage.draw, random, done)
        return self._pending.pop(step)[1].result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
