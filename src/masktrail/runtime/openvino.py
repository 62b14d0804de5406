"""Graphs converted once for OpenVINO and kept in the user's cache. A warm start needs no torch."""

import hashlib
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from masktrail.core import MasktrailError
from masktrail.runtime.base import Graph, Handle, Step

# OpenVINO reports its use to Intel on import and on every conversion, unless this package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class OpenVinoRuntime:
    """For CPUs."""

    def __init__(self, exact: bool) -> None:
        self._core = openvino.Core()
        # OpenVINO prefers bfloat16 only where the hardware multiplies it. Its other choice, float16 on Arm,
        # has too small a range for attention.
        preferred = self._core.get_property("CPU", "INFERENCE_PRECISION_HINT")
        self._bfloat16 = not exact and preferred == openvino.Type.bf16

    @property
    def description(self) -> str:
        return f"OpenVINO on cpu, {'bfloat16' if self._bfloat16 else 'float32'}"

    def load(self, key: str, build: Callable[[], dict[str, Graph]]) -> dict[str, Step]:
        name = hashlib.sha256(f"{key} {openvino.__version__}".encode()).hexdigest()[:16]
        folder = user_cache_path("masktrail", ensure_exists=True) / name
        if not folder.exists():
            with FileLock(folder.with_suffix(".lock")):
                if not folder.exists():
                    _convert(build(), folder)
        try:
            return {path.stem: self._step(path) for path in folder.glob("*.xml")}
        except RuntimeError as error:
            raise MasktrailError(
                f"the converted model in {folder} does not load; delete that folder"
            ) from error

    def join(self, parts: Sequence[Handle]) -> Handle:
        return np.concatenate(parts)

    def read(self, handle: Handle) -> NDArray[np.float32]:
        return handle

    def _step(self, path: Path) -> Step:
        model = self._core.read_model(path)
        bfloat16 = self._bfloat16 and not model.has_rt_info("exact")
        # Pinned threads would pile up on the same cores when several runs share a machine.
        settings = {"INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32", "ENABLE_CPU_PINNING": False}
        request = self._core.compile_model(model, "CPU", settings).create_infer_request()
        return lambda *inputs: request.infer(inputs, share_inputs=True).to_tuple()


def _convert(graphs: dict[str, Graph], folder: Path) -> None:
    import torch

    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, warnings.catch_warnings(action="ignore"):
        draft = Path(scratch, "draft")
        for name, graph in graphs.items():
            shapes = [openvino.PartialShape([max(side, -1) for side in item.shape]) for item in graph.inputs]
            example = tuple(
                torch.ones([abs(side) for side in item.shape], dtype=getattr(torch, item.dtype))
                for item in graph.inputs
            )
            with torch.no_grad():
                traced = torch.jit.trace(graph.module, example, check_trace=False)
                model = openvino.convert_model(traced, example_input=example, input=shapes)
            if graph.exact:
                model.set_rt_info(True, "exact")
            try:
                openvino.save_model(model, draft / f"{name}.xml", compress_to_fp16=False)
            except RuntimeError as error:
                raise MasktrailError(f"cannot write to {folder.parent}; is its disk full?") from error
        draft.rename(folder)
