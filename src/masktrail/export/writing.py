"""One step as a graph with static shapes, and its weights in a file beside it."""

import inspect
import io
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch

from masktrail.export.recording import Calls
from masktrail.runtime import Graph
from masktrail.runtime.exported import Export, Port, StoredStep, shapes_of

if TYPE_CHECKING:
    from onnx import ModelProto

_OPSET = 17
"""The first with both GridSample and LayerNormalization."""
_INLINE_BYTES = 1024
"""Smaller tensors stay in the graph, as shapes are worked out from some."""


def write_step(calls: Calls, export: Export, name: str) -> StoredStep:
    """Its shapes are those of its last call."""
    graph, shapes, results = calls.graph, shapes_of(calls.last), shapes_of(calls.results(calls.last))
    (path, weights), in_onnx = export.files(name), export.format == "onnx"
    inputs, outputs = _names(graph, len(results))
    int8 = export.int8 and bool(calls.spread) and not graph.exact
    model = _traced(graph, inputs, outputs) if int8 or in_onnx else None
    if model and int8:
        from masktrail.export.quantising import quantise

        quantise(model, calls.spread, fused_outputs=in_onnx)
    if model and in_onnx:
        import onnx

        from masktrail.runtime.onnx import reshape

        reshape(model, shapes, results)
        for tensor in model.graph.initializer:
            if len(tensor.raw_data) > _INLINE_BYTES:
                onnx.external_data_helper.set_external_data(tensor, weights.name)
        weights.touch()  # onnx would make the file so that only its owner can read it.
        onnx.save(model, path)
    else:
        from masktrail.runtime import openvino

        ir = openvino.from_onnx(model.SerializeToString()) if model else openvino.converted(graph)
        for port, label in zip([*ir.inputs, *ir.outputs], [*inputs, *outputs], strict=True):
            port.set_names({label})
        openvino.reshape(ir, shapes)
        openvino.save(ir, path)
    ports = zip(inputs, graph.inputs, shapes, strict=True)
    return StoredStep(
        tuple(Port(label, item.dtype, shape, item.free) for label, item, shape in ports),
        graph.exact,
        weights.stat().st_size,
    )


def _names(graph: Graph, results: int) -> tuple[list[str], list[str]]:
    inputs, _, outputs = graph.names.partition("->")
    return (
        inputs.split() or list(inspect.signature(graph.module.forward).parameters)[: len(graph.inputs)],
        outputs.split() or [f"output_{place}" for place in range(results)],
    )


def _traced(graph: Graph, inputs: Sequence[str], outputs: Sequence[str]) -> "ModelProto":
    """With its free sides open, so that the graph works its inner sizes out from whatever they are set to."""
    import onnx

    file, example = io.BytesIO(), graph.example()
    axes = {name: list(item.free) for name, item in zip(inputs, graph.inputs, strict=True)}
    with warnings.catch_warnings(action="ignore"):
        # The exporter that traces takes seconds, and sees the graph just as OpenVINO's converter does.
        torch.onnx.export(
            graph.module.eval(),
            example,
            file,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    # An input that these settings leave unused is dropped, but callers pass every one.
    kept = {port.name: port for port in model.graph.input}
    model.graph.ClearField("input")
    for name, tensor in zip(inputs, example, strict=True):
        kind = onnx.helper.np_dtype_to_tensor_dtype(tensor.numpy().dtype)
        model.graph.input.append(
            kept.get(name) or onnx.helper.make_tensor_value_info(name, kind, [None] * tensor.ndim)
        )
    return model
