"""A run in PyTorch that shows which graphs a model has, and what each is really given."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masktrail.runtime import Graph, Handle, Key, Step
from masktrail.runtime.pytorch import PyTorchRuntime

Arrays = tuple[NDArray[Any], ...]

_FEWEST_CALLS = 8


class Calls:
    """The inputs of a step's last call, and of 8 to 16 that are spread evenly over the run."""

    def __init__(self, graph: Graph, step: Step) -> None:
        self.graph, self._step = graph, step
        self.last = _arrays(graph.example())
        self.spread: list[Arrays] = []
        self._count, self._every = 0, 1

    def __call__(self, *inputs: Handle) -> tuple[Handle, ...]:
        self.last = _arrays(inputs)
        if self._count % self._every == 0:
            self.spread.append(self.last)
            if len(self.spread) > 2 * _FEWEST_CALLS:
                self.spread, self._every = self.spread[::2], 2 * self._every
        self._count += 1
        return self._step(*inputs)

    def results(self, inputs: Arrays) -> Arrays:
        """What PyTorch makes of `inputs`."""
        return _arrays(self._step(*inputs))


class Recording(PyTorchRuntime):
    """Float32 on the CPU. `steps` are those of the first model that is loaded."""

    def __init__(self) -> None:
        super().__init__("cpu", exact=True)
        self.steps: dict[str, Calls] = {}

    def load(self, key: Key, build: Callable[[], dict[str, Graph]]) -> dict[str, Step]:
        if self.steps:
            return super().load(key, build)
        self.steps = {name: Calls(graph, self.step(graph)) for name, graph in build().items()}
        return dict(self.steps)


def _arrays(handles: tuple[Handle, ...]) -> Arrays:
    return tuple(np.asarray(handle).copy() for handle in handles)
