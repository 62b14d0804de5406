"""What a model needs from a runtime."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from masktrail.runtime.exported import Export

if TYPE_CHECKING:
    from torch import Tensor, nn

Handle = Any
"""An array on the runtime's device. Callers may pass it on and index or slice it, and nothing else."""

Step = Callable[..., tuple[Handle, ...]]
"""A network's forward pass. It takes handles and numpy arrays."""

Key = str | Export
"""What tells one model's graphs from another's: any text, or the exported folder that holds them."""


@dataclass(frozen=True)
class Input:
    """The shape and type of an input. A negative side may differ between calls; its size is an example."""

    shape: tuple[int, ...]
    dtype: str = "float32"

    @property
    def free(self) -> tuple[int, ...]:
        return tuple(axis for axis, side in enumerate(self.shape) if side < 0)


@dataclass(frozen=True)
class Graph:
    """A module that returns a tuple of tensors, and whose work depends on its inputs' shapes alone.

    An `exact` graph runs in float32 whatever the runtime's precision. `names` are for an export, as in
    "pixels state -> scores next_state". They default to the module's parameters and to numbered outputs.
    """

    module: "nn.Module"
    inputs: tuple[Input, ...]
    exact: bool = False
    names: str = ""

    def example(self) -> tuple["Tensor", ...]:
        """Inputs to trace the module with."""
        import torch

        return tuple(
            torch.ones([abs(side) for side in item.shape], dtype=getattr(torch, item.dtype))
            for item in self.inputs
        )


class Runtime(Protocol):
    """Runs graphs on one device."""

    @property
    def description(self) -> str:
        """The library, device and precision, for people."""

    def load(self, key: Key, build: Callable[[], dict[str, Graph]]) -> dict[str, Step]:
        """Make steps of the graphs that `build` gives. Equal keys mean equal graphs, which may be cached."""

    def join(self, parts: Sequence[Handle]) -> Handle:
        """Concatenate along the first axis."""

    def read(self, handle: Handle) -> NDArray[np.float32]:
        """Bring an array to the host."""


class OnHost:
    """The part of a runtime whose handles are numpy arrays."""

    def join(self, parts: Sequence[Handle]) -> Handle:
        return np.concatenate(parts)

    def read(self, handle: Handle) -> NDArray[np.float32]:
        return handle


def thread_limit() -> int:
    """The threads that OMP_NUM_THREADS allows, which torch obeys by itself, or 0 for no limit."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else 0
