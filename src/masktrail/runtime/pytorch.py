"""Graphs run as they are, by PyTorch."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from masktrail.core import MasktrailError
from masktrail.runtime.base import Graph, Handle, Key, Step


class PyTorchRuntime:
    """For GPUs, and the yardstick for other runtimes on a CPU."""

    def __init__(self, device: str, exact: bool) -> None:
        self._device = usable_device(device)
        self._bfloat16 = not exact and has_fast_bfloat16(self._device)

    @property
    def description(self) -> str:
        return f"PyTorch on {self._device}, {'bfloat16' if self._bfloat16 else 'float32'}"

    def load(self, key: Key, build: Callable[[], dict[str, Graph]]) -> dict[str, Step]:
        return {name: self.step(graph) for name, graph in build().items()}

    def join(self, parts: Sequence[Handle]) -> Handle:
        return torch.cat(list(parts))

    def read(self, handle: Handle) -> NDArray[np.float32]:
        return handle.float().cpu().numpy()

    def step(self, graph: Graph) -> Step:
        """It shares the graph's weights, so it follows a network that is being trained."""
        module, bfloat16 = graph.module.to(self._device), self._bfloat16 and not graph.exact

        def step(*inputs: Handle) -> tuple[Handle, ...]:
            with torch.inference_mode(), torch.autocast(self._device.type, torch.bfloat16, enabled=bfloat16):
                tensors = (x if torch.is_tensor(x) else torch.tensor(x, device=self._device) for x in inputs)
                return module(*tensors)

        return step


def usable_device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, RuntimeError) as error:
        raise MasktrailError(f"device {name!r} cannot be used: {str(error).splitlines()[0]}") from error


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
