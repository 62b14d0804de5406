"""Watching a long job from another thread."""

from dataclasses import dataclass


@dataclass
class Watch:
    """The job says how far it is, and which `frame` it stored last. It ends in good order once `stopped`."""

    stage: str = "starting"
    done: int = 0
    total: int | None = None
    frame: int | None = None
    stopped: bool = False

    def report(self, stage: str, done: int, total: int | None) -> None:
        self.stage, self.done, self.total = stage, done, total
