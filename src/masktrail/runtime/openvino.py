"""OpenVINO, for exported folders and for graphs that it converts once. A warm start needs no torch."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.runtime.base import Graph, Key, OnHost, Step, thread_limit
from masktrail.runtime.cache import cached
from masktrail.runtime.exported import Export, Reshaping, Shapes

# OpenVINO reports its use to Intel on import and on every conversion, unless this package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class OpenVinoRuntime(OnHost):
    """For CPUs. `int8` says that the model has such layers."""

    def __init__(self, exact: bool, int8: bool = False) -> None:
        self._core, self._int8 = openvino.Core(), int8
        # OpenVINO prefers bfloat16 only where the hardware multiplies it. Its other choice, float16 on Arm,
        # has too small a range for attention.
        preferred = self._core.get_property("CPU", "INFERENCE_PRECISION_HINT")
        self._bfloat16 = not exact and preferred == openvino.Type.bf16

    @property
    def description(self) -> str:
        return f"OpenVINO on cpu, {'int8 and ' * self._int8}{'bfloat16' if self._bfloat16 else 'float32'}"

    def load(self, key: Key, build: Callable[[], dict[str, Graph]]) -> dict[str, Step]:
        if isinstance(key, Export):
            return {
                name: Reshaping(step, partial(self._stored, key, name)) for name, step in key.steps.items()
            }

        def fill(folder: Path) -> None:
            for name, graph in build().items():
                save(converted(graph), folder / f"{name}.xml")

        folder = cached(f"{key} {openvino.__version__}", fill)
        try:
            models = {path.stem: self._core.read_model(path) for path in folder.glob("*.xml")}
            return {name: self._step(model, model.has_rt_info("exact")) for name, model in models.items()}
        except RuntimeError as error:
            raise MasktrailError(
                f"the converted model in {folder} does not load; delete that folder"
            ) from error

    def _stored(self, export: Export, name: str, shapes: Shapes) -> Step:
        path, _ = export.files(name)
        try:
            model = self._core.read_model(path)
            reshape(model, shapes)
            return self._step(model, export.steps[name].exact)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise MasktrailError(f"{path} does not load: {cause}") from error

    def _step(self, model: openvino.Model, exact: bool) -> Step:
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if self._bfloat16 and not exact else "f32",
            "INFERENCE_NUM_THREADS": thread_limit(),
            # Pinned threads would pile up on the same cores when several runs share a machine.
            "ENABLE_CPU_PINNING": False,
        }
        request = self._core.compile_model(model, "CPU", settings).create_infer_request()
        return lambda *inputs: request.infer(inputs, share_inputs=True).to_tuple()


def converted(graph: Graph) -> openvino.Model:
    """The graph with its free sides open."""
    import torch

    shapes = [openvino.PartialShape([max(side, -1) for side in item.shape]) for item in graph.inputs]
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        traced = torch.jit.trace(graph.module, graph.example(), check_trace=False)
        model = openvino.convert_model(traced, example_input=graph.example(), input=shapes)
    if graph.exact:
        model.set_rt_info(True, "exact")
    return model


def from_onnx(content: bytes) -> openvino.Model:
    return openvino.Core().read_model(content)


def reshape(model: openvino.Model, shapes: Shapes) -> None:
    model.reshape({place: openvino.PartialShape(list(shape)) for place, shape in enumerate(shapes)})


def save(model: openvino.Model, path: Path) -> None:
    try:
        openvino.save_model(model, path, compress_to_fp16=False)
    except RuntimeError as error:
        raise MasktrailError(f"cannot write {path}; is its disk full?") from error
