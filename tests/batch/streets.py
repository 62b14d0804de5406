"""Short clips of a block that drives past, and a detector that can bring its process down."""

import os
import signal

from detect.blobs import BLUE, RED, Blobs, film, scene

from masktrail.store import Run
from masktrail.video import write_video


def street(path, length=12, y=60, poisoned=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, film([scene([(BLUE if poisoned else RED, 20 + 6 * t, y)]) for t in range(length)]))
    return path


def stored(folder):
    with Run.open(folder) as run:
        return list(run.frames())


class Frail(Blobs):
    """Notes each call in the folder `diary`. It dies of anything blue, and once of a block on the right."""

    def __init__(self, diary):
        super().__init__(vote=self._vote)
        self.diary = diary

    def _vote(self, call, channel):
        return (0.9, 0) if channel == 0 else (0, 0.9)

    def find(self, pixels):
        import ray

        found = super().find(pixels)
        node = ray.get_runtime_context().get_node_id()
        with (self.diary / "calls").open("a") as file:
            print(node, os.getpid(), self.calls, int(found.boxes[0, 1]), file=file)
        has_gone_far = found.boxes[0, 0] > 150 and not (self.diary / "died").exists()
        if has_gone_far:
            (self.diary / "died").touch()
        if has_gone_far or found.scores[0, 1]:
            os.kill(os.getpid(), signal.SIGKILL)
        return found
