"""ONNX Runtime, for exported folders."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from masktrail.core import MasktrailError
from masktrail.runtime.base import Graph, Key, OnHost, Step, thread_limit
from masktrail.runtime.cache import cached
from masktrail.runtime.exported import Export, Reshaping, Shapes

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

if TYPE_CHECKING:
    from onnx import ModelProto

_CPU, _CUDA, _TENSORRT = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Tensorrt"))
_ANY_SHAPE = _CPU, _CUDA
"""These are about as fast with free sides. The others compile a graph for its shapes."""
_STATIC_GRAPHS = 4
"""Of one step, kept loaded on those others. Each holds a copy of the weights."""
_FATAL_ONLY = 4
_WITH_VNNI = {"AVX512_CLX", "AVX512_ICL"}


class OnnxRuntime(OnHost):
    """`device` is `auto`, or an execution provider in any case, with or without the end of its name.

    `cuda` and `tensorrt` take a GPU's number as in `cuda:1`. `int8` says that the model has such layers.
    """

    def __init__(self, device: str, int8: bool = False) -> None:
        # Azure's calls remote models, and runs no operator itself.
        providers = {_short(name): name for name in onnxruntime.get_available_providers()}
        providers.pop("azure", None)
        name, _, number = device.partition(":")
        name = ("cuda" if "cuda" in providers else "cpu") if device == "auto" else _short(name)
        if name not in providers or (number and not (number.isdecimal() and name in ("cuda", "tensorrt"))):
            raise MasktrailError(f"this ONNX Runtime has no device {device!r}; choose {', '.join(providers)}")
        if int8 and name == "tensorrt":
            raise MasktrailError(
                "TensorRT cannot run this int8, which is made for CPUs; export without --int8"
            )
        self._provider, self._gpu, self._int8 = providers[name], number or "0", int8

    @property
    def description(self) -> str:
        return f"ONNX Runtime on {_short(self._provider)}, {'int8 and ' * self._int8}float32"

    def load(self, key: Key, build: Callable[[], dict[str, Graph]]) -> dict[str, Step]:
        if not isinstance(key, Export):
            # A second model that is not exported. Its handles are numpy arrays there too.
            from masktrail.runtime.openvino import OpenVinoRuntime

            return OpenVinoRuntime(exact=False).load(key, build)
        kept = 0 if self._provider in _ANY_SHAPE else _STATIC_GRAPHS
        return {
            name: Reshaping(step, partial(self._stored, key, name), kept) for name, step in key.steps.items()
        }

    def _stored(self, export: Export, name: str, shapes: Shapes) -> Step:
        (path, _), stored = export.files(name), export.steps[name]
        try:
            graph = path.read_bytes() if shapes == stored.shapes else with_shapes(path, shapes)
            session = open_session(graph, path.parent, self._providers(path, shapes))
        except Exception as error:  # Its errors have no other base in common.
            raise MasktrailError(f"{path} does not load: {str(error).strip().splitlines()[0]}") from error
        if self._provider not in session.get_providers():
            raise MasktrailError(
                f"ONNX Runtime cannot start {self._provider}; check its driver, or use --device cpu"
            )
        names = [port.name for port in stored.inputs]
        return lambda *inputs: tuple(session.run(None, dict(zip(names, inputs, strict=True))))

    def _providers(self, path: Path, shapes: Shapes) -> list[Any]:
        """Each takes the operators that those before it leave."""
        cuda = _CUDA, {"device_id": self._gpu}
        if self._provider == _TENSORRT:
            # Building an engine takes minutes. TensorRT would take one for a graph with other weights.
            key = f"{path.resolve()} {path.stat().st_mtime_ns} {shapes} {onnxruntime.__version__}"
            folder = cached(key, lambda _: None)
            engines = {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(folder)}
            return [(_TENSORRT, cuda[1] | engines), cuda, _CPU]
        return [cuda, _CPU] if self._provider == _CUDA else list(dict.fromkeys([self._provider, _CPU]))


def open_session(graph: bytes, folder: Path, providers: Sequence[Any] = (_CPU,)) -> Any:
    """`folder` holds any weights that are not in `graph`."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = _FATAL_ONLY, thread_limit()
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    # Each step has threads of its own, which would otherwise spin through the next step's work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if not _WITH_VNNI.intersection(np.show_config("dicts")["SIMD Extensions"].get("found", ())):
        # On other x86 CPUs, the quickest products of int8 overflow.
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(graph, options, providers, enable_fallback=0)


def with_shapes(path: Path, shapes: Shapes) -> bytes:
    """A stored graph for inputs of other `shapes`. It refers to the same file of weights."""
    import onnx  # A third of a second, which a run at the stored shapes is spared.

    model = onnx.load(path, load_external_data=False)
    reshape(model, shapes)
    return model.SerializeToString()


def reshape(model: "ModelProto", shapes: Shapes, results: Shapes | None = None) -> None:
    """Declare the `shapes` of the graph's inputs, and those of its `results` if they are known."""
    graph = model.graph
    unknown = [(-1,) * len(port.type.tensor_type.shape.dim) for port in graph.output]
    for port, shape in zip([*graph.input, *graph.output], [*shapes, *(results or unknown)], strict=True):
        port.type.tensor_type.shape.ClearField("dim")
        for side in shape:
            port.type.tensor_type.shape.dim.add(dim_value=side if side >= 0 else None)
    graph.ClearField("value_info")


def _short(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")
