"""PyTorch, OpenVINO and ONNX Runtime behind one interface."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.core.extras import require
from masktrail.runtime.base import Graph, Handle, Input, Key, Runtime, Step
from masktrail.runtime.exported import find_export

__all__ = ["Graph", "Handle", "Input", "Key", "Runtime", "Step", "open_runtime"]


def open_runtime(device: str | Runtime = "auto", *, exact: bool = False, model: object = None) -> Runtime:
    """The runtime for `auto`, `cpu`, `cuda`, `cuda:N`, `mps` or `torch-cpu`.

    It works in bfloat16 where the hardware is fast at that. Otherwise, or if `exact`, or if `device` ends in
    `:float32`, it works in float32. If `model` is an exported folder, the runtime is the one for its format,
    and for ONNX the device may be any execution provider.
    """
    if not isinstance(device, str):
        return device
    device, exact = device.removesuffix(":float32"), exact or device.endswith(":float32")
    export = find_export(model) if isinstance(model, str | Path) else None
    if export and export.format == "onnx":
        require("export", "onnxruntime", "onnx")
        from masktrail.runtime.onnx import OnnxRuntime

        return OnnxRuntime(device, export.int8)
    if export and device not in ("auto", "cpu"):
        raise MasktrailError(f"model {model} is exported to OpenVINO, which runs on cpu and not on {device}")
    if export and not find_spec("openvino"):
        raise MasktrailError(f"model {model} needs openvino: pip install -r {model}/requirements.txt")
    if device == "auto":
        device = "cuda" if not export and _has_cuda() else "cpu"
    if device == "cpu":
        from masktrail.runtime.openvino import OpenVinoRuntime

        return OpenVinoRuntime(exact, bool(export and export.int8))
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
