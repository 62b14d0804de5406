"""The layers of an ONNX graph that int8 can speed up, and the values that pass through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from masktrail.runtime.onnx import open_session

_NARROWEST = 32
"""A layer with fewer channels is little work, and is mostly one that reads pixels or gives a result."""


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution or a product with fixed `weights`, which are given as (outputs, inputs, ...).

    `result` names what the next layers see: its output, after the ReLU if one follows.
    """

    node: Any
    weights: NDArray[np.float32]
    result: str

    @property
    def is_convolution(self) -> bool:
        return self.node.op_type == "Conv"

    @property
    def output_axis(self) -> int:
        """Of the weights as the node takes them."""
        return _output_axis(self.node)


@dataclass(frozen=True)
class Spread:
    """By channel, what a tensor held over all calls. `places` is how many values a channel has in a call."""

    least: NDArray[np.float32]
    most: NDArray[np.float32]
    variance: NDArray[np.float32]
    places: float


def layers_of(model: onnx.ModelProto) -> list[Layer]:
    graph = model.graph
    fixed = {tensor.name: tensor for tensor in graph.initializer}
    readers: dict[str, list[Any]] = {port.name: [None] for port in graph.output}
    for node in graph.node:
        for name in node.input:
            readers.setdefault(name, []).append(node)
    layers = []
    for node in graph.node:
        if node.op_type in ("Conv", "Gemm", "MatMul") and node.input[1] in fixed:
            weights = np.moveaxis(onnx.numpy_helper.to_array(fixed[node.input[1]]), _output_axis(node), 0)
            after, *others = readers[node.output[0]]
            last = after if after and after.op_type == "Relu" and not others else node
            usual = weights.ndim == (4 if node.op_type == "Conv" else 2) and _attribute(node, "group") <= 1
            if usual and min(weights.shape[:2]) >= _NARROWEST:
                layers.append(Layer(node, weights, last.output[0]))
    return layers


def calibrate(
    model: onnx.ModelProto, layers: Sequence[Layer], calls: Sequence[Sequence[NDArray[Any]]]
) -> dict[str, Spread]:
    """For each layer's input, and each convolution's result."""
    watched = {layer.node.input[0]: layer.is_convolution for layer in layers}
    watched |= {layer.result: True for layer in layers if layer.is_convolution}
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.ClearField("output")
    # Reduced within the graph, so that the tensors themselves never pile up.
    for name, is_map in watched.items():
        nodes = _measures(name, is_map)
        probe.graph.node.extend(nodes)
        probe.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in nodes[2:])
    session, names = (
        open_session(probe.SerializeToString(), Path()),
        [port.name for port in model.graph.input],
    )
    by_call = [session.run(None, dict(zip(names, inputs, strict=True))) for inputs in calls]
    measures = iter(np.stack(values) for values in zip(*by_call, strict=True))
    spreads = {}
    for name in watched:
        least, most, mean, square, size = (next(measures) for _ in range(5))
        variance = (square.mean(0) - mean.mean(0) ** 2).clip(0)
        spreads[name] = Spread(least.min(0), most.max(0), variance, size.mean() / len(variance))
    return spreads


def _measures(name: str, is_map: bool) -> list[Any]:
    """Two nodes that prepare, then five for the least, the most, the mean, the mean square and the size."""
    make, values, squares = onnx.helper.make_node, f"{name}:values", f"{name}:squares"
    axes = [0, 2, 3] if is_map else [0]
    kinds = ("ReduceMin", values), ("ReduceMax", values), ("ReduceMean", values), ("ReduceMean", squares)
    return [
        make("Identity", [name], [values]) if is_map else make("Flatten", [name], [values], axis=-1),
        make("Mul", [values, values], [squares]),
        *(make(kind, [source], [f"{source}:{kind}"], axes=axes, keepdims=0) for kind, source in kinds),
        make("Size", [name], [f"{name}:size"]),
    ]


def _output_axis(node: Any) -> int:
    return 0 if node.op_type == "Conv" or _attribute(node, "transB") else 1


def _attribute(node: Any, name: str) -> int:
    return next((item.i for item in node.attribute if item.name == name), 0)
