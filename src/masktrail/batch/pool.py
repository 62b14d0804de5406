"""Workers that each load the model once, take videos in turn, and are replaced if they die."""

import math
import os
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2

from masktrail.batch.cluster import connected
from masktrail.batch.outcome import Outcome
from masktrail.batch.task import Task
from masktrail.batch.work import Work
from masktrail.core import MasktrailError

# A worker with the default detector and 4K frames needs about this much.
_WORKER_BYTES = 2.5e9
# A video that kills its worker this often is given up, as is a model that does so while it loads.
_MOST_DEATHS = 3


@dataclass(frozen=True)
class Machines:
    """Where a batch runs: on the Ray cluster at `address`, or else here.

    By default there are as many `workers` as videos, memory and cores or GPUs allow, and each
    has an even share of the `cores`.
    """

    address: str | None = None
    workers: int | None = None
    cores: int | None = None

    def __post_init__(self) -> None:
        for name, count in ("workers", self.workers), ("cores", self.cores):
            if count is not None and count < 1:
                raise MasktrailError(f"the number of {name} is 1 or more, not {count}")

    def share(self, nodes: Sequence[dict[str, float]], videos: int, device: str) -> tuple[int, int, float]:
        """How many workers there are, and the cores and GPUs of each, given each node's resources."""
        gpus = sum(node.get("GPU", 0) for node in nodes) if device.startswith(("auto", "cuda")) else 0
        nodes = [node for node in nodes if node.get("CPU", 0) >= 1 and (node.get("GPU") or not gpus)]
        sizes = [int(node["CPU"]) for node in nodes] or [self.cores or 1]  # A cluster may grow from nothing.
        if self.cores and self.cores > max(sizes):
            raise MasktrailError(
                f"a worker cannot have {self.cores} cores: the most on a machine is {max(sizes)}"
            )
        room = sum(
            min(size // (self.cores or 1), max(1, node.get("memory", size * _WORKER_BYTES) // _WORKER_BYTES))
            for size, node in zip(sizes, nodes, strict=False)
        )
        workers = min(videos, self.workers or max(1, int(min(room, gpus or room))))
        fitting = (
            cores for cores in range(max(sizes), 0, -1) if sum(size // cores for size in sizes) >= workers
        )
        return workers, self.cores or next(fitting, 1), 1 / math.ceil(workers / gpus) if gpus else 0


class Worker:
    """Lives in a process of its own, which is why it may change that process's folder and threads."""

    def load(self, work: Work, folder: Path, cores: int) -> str | None:
        """Gives the cause if the model does not load."""
        with suppress(OSError):  # A node that lacks it can still serve absolute paths.
            os.chdir(folder)
        cv2.setNumThreads(cores)
        try:
            self._session = work.open_session()
        except MasktrailError as error:
            return str(error)
        return None

    def run(self, task: Task) -> Outcome:
        return task.run(self._session)


def run_tasks(tasks: Sequence[Task], machines: Machines) -> Generator[Outcome, None, None]:
    """The outcomes as they come. All `tasks` have the same work."""
    with connected(machines.address):
        pool = _Pool(tasks, machines)
        try:
            yield from pool.outcomes()
        finally:
            pool.dismiss()


class _Pool:
    def __init__(self, tasks: Sequence[Task], machines: Machines) -> None:
        import ray

        self._ray, self._work, self._queue = ray, tasks[0].work, deque(tasks)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        workers, self._cores, gpus = machines.share(
            nodes, len(tasks), self._work.options.get("device", "auto")
        )
        threads = {"env_vars": {"OMP_NUM_THREADS": str(self._cores)}}
        self._hire = ray.remote(num_cpus=self._cores, num_gpus=gpus, runtime_env=threads)(Worker).remote
        self._calls: dict[Any, tuple[Any, Task | None]] = {}
        """For each awaited answer, the worker and its task, or None while it loads."""
        self._deaths: Counter[Path | None] = Counter()
        for _ in range(workers):
            self._start_worker()

    def outcomes(self) -> Iterator[Outcome]:
        # A worker gets a video only once it has loaded, so one that Ray has no room for holds nothing up.
        while self._queue or any(task for _, task in self._calls.values()):
            [call], _ = self._ray.wait(list(self._calls))
            worker, task = self._calls.pop(call)
            try:
                answer = self._ray.get(call)
            except self._ray.exceptions.RayTaskError as error:
                raise MasktrailError(f"a worker cannot start: {error.cause!r}") from None
            except self._ray.exceptions.RayError as error:
                self._ray.kill(worker)
                yield from self._after_death(task, error)
                continue
            if task is None and answer:
                raise MasktrailError(answer)
            self._deaths[None] = 0
            if self._queue:
                following = self._queue.popleft()
                self._calls[worker.run.remote(following)] = worker, following
            else:
                self._ray.kill(worker)
            if task:
                yield answer

    def dismiss(self) -> None:
        for worker, _ in self._calls.values():
            self._ray.kill(worker)

    def _start_worker(self) -> None:
        worker: Any = self._hire()
        self._calls[worker.load.remote(self._work, Path.cwd(), self._cores)] = worker, None

    def _after_death(self, task: Task | None, error: Exception) -> Iterator[Outcome]:
        key = task.video if task else None
        self._deaths[key] += 1
        if task is None and self._deaths[key] >= _MOST_DEATHS and not self._calls:
            raise MasktrailError(
                f"workers die while they load the model: {str(error).strip().splitlines()[-1]}"
            )
        if task and self._deaths[key] >= _MOST_DEATHS:
            yield task.failed(f"its worker died {_MOST_DEATHS} times, as happens when memory runs out")
        elif task:
            self._queue.appendleft(task.again())
        if self._queue and (task or self._deaths[key] < _MOST_DEATHS):
            self._start_worker()
