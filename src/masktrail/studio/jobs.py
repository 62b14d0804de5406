"""The one long job that runs behind the page."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import RLock, Thread
from time import monotonic

from masktrail.core import MasktrailError
from masktrail.edit import Watch

_QUIET_SECONDS = 1.0
_YIELDING = "follow", "carry"
"""These go on from any frame at a key's press, so an edit stops them. It is refused during the others."""


@dataclass
class Job:
    """`notes` are what the job has to say when it is done."""

    kind: str
    number: int
    watch: Watch = field(default_factory=Watch)
    running: bool = True
    notes: list[str] = field(default_factory=list)
    error: str | None = None


class Jobs:
    def __init__(self) -> None:
        self.latest: Job | None = None
        self._thread: Thread | None = None
        self._lock = RLock()
        self._used = monotonic()

    def note_use(self) -> None:
        self._used = monotonic()

    @property
    def idle(self) -> bool:
        """Whether the cores can be spared: no job runs, and the user has not asked for anything lately."""
        return monotonic() > self._used + _QUIET_SECONDS and not (self.latest and self.latest.running)

    @contextmanager
    def editing(self, masks: bool) -> Iterator[None]:
        """A block in which no other request edits. No job runs in it if it is to change `masks`."""
        self.note_use()
        with self._lock:
            if self.latest and self.latest.running and self.latest.kind not in _YIELDING:
                raise MasktrailError(f"{self.latest.kind} is still running: stop it or wait")
            if masks:
                self.stop()
            yield

    def start(self, kind: str, work: Callable[[Watch], list[str] | None]) -> None:
        with self.editing(masks=True):
            self.latest = Job(kind, self.latest.number + 1 if self.latest else 1)
            self._thread = Thread(target=_run, args=[self.latest, work])
            self._thread.start()

    def stop(self) -> None:
        """Returns once the job has stored its last frame."""
        with self._lock:
            if self.latest and self._thread and self.latest.running:
                self.latest.watch.stopped = True
                self._thread.join()


def _run(job: Job, work: Callable[[Watch], list[str] | None]) -> None:
    try:
        job.notes = work(job.watch) or []
    except (MasktrailError, OSError) as error:
        job.error = str(error)
    except Exception:
        logging.exception("%s failed", job.kind)
        job.error = f"{job.kind} failed; the terminal has the details"
    finally:
        job.running = False
