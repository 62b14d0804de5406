"""PyTorch and OpenVINO behind one interface."""

import shutil

from masktrail.core import MasktrailError
from masktrail.runtime.base import Graph, Handle, Input, Runtime, Step

__all__ = ["Graph", "Handle", "Input", "Runtime", "Step", "open_runtime"]


def open_runtime(device: str = "auto", *, exact: bool = False) -> Runtime:
    """The runtime for `auto`, `cpu`, `cuda`, `cuda:N`, `mps` or `torch-cpu`.

    It works in bfloat16 where the hardware is fast at that, and otherwise, or if `exact`, in float32.
    """
    if device == "auto":
        device = "cuda" if _has_cuda() else "cpu"
    if device == "cpu":
        from masktrail.runtime.openvino import OpenVinoRuntime

        return OpenVinoRuntime(exact)
    if device.partition(":")[0] not in ("cuda", "mps", "torch-cpu"):
        raise MasktrailError(f"unknown device {device!r}; choose auto, cpu, cuda, cuda:N, mps or torch-cpu")
    from masktrail.runtime.pytorch import PyTorchRuntime

    return PyTorchRuntime(device.removeprefix("torch-"), exact)


def _has_cuda() -> bool:
    # Importing torch takes seconds, which a machine without NVIDIA's driver is spared.
    if not shutil.which("nvidia-smi"):
        return False
    import torch

    return torch.cuda.is_available()
