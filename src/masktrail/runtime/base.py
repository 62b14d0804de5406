"""What a model needs from a runtime."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import nn

Handle = Any
"""An array on the runtime's device. Callers may pass it on and index its first axis, and nothing else."""

Step = Callable[..., tuple[Handle, ...]]
"""A network's forward pass. It takes handles and numpy arrays."""


@dataclass(frozen=True)
class Input:
    """The shape and type of an input. A negative side may differ between calls; its size is an example."""

    shape: tuple[int, ...]
    dtype: str = "float32"


@dataclass(frozen=True)
class Graph:
    """A module that returns a tuple of tensors, and whose work depends on its inputs' shapes alone.

    An `exact` graph runs in float32 whatever the runtime's precision.
    """

    module: "nn.Module"
    inputs: tuple[Input, ...]
    exact: bool = False


class Runtime(Protocol):
    """Runs graphs on one device."""

    @property
    def description(self) -> str:
        """The library, device and precision, for people."""

    def load(self, key: str, build: Callable[[], dict[str, Graph]]) -> dict[str, Step]:
        """Make steps of the graphs that `build` gives. Equal keys mean equal graphs, which may be cached."""

    def join(self, parts: Sequence[Handle]) -> Handle:
        """Concatenate along the first axis."""

    def read(self, handle: Handle) -> NDArray[np.float32]:
        """Bring an array to the host."""
