"""Int8 as pairs of QuantizeLinear and DequantizeLinear around the layers that bear it.

Rounding to steps of d adds noise of variance d^2 / 12. From that and the calibration, each layer's noise is
known beforehand, so the few that would make most of it can stay in float.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from masktrail.export.calibration import Layer, Spread, calibrate, layers_of

Floats = NDArray[np.float32]

_MOST_NOISE = 0.04
"""The deviation of a layer's noise, as a share of its output's."""
_FEWEST_PLACES = 64
"""A layer that is applied at fewer is not worth its noise."""
_SMOOTHING = 0.25, 0.5, 0.75


def quantise(model: onnx.ModelProto, calls: Sequence[Sequence[NDArray[Any]]], fused_outputs: bool) -> None:
    """`calls` are inputs of the graph. ONNX Runtime needs `fused_outputs`: convolutions that end in int8."""
    if not (layers := layers_of(model)):
        return
    spreads, edit = calibrate(model, layers, calls), _Edit(model.graph)
    rounded = []
    for layer in layers:
        spread, plain = spreads[layer.node.input[0]], np.ones(layer.weights.shape[1], np.float32)
        # Scaling a convolution's input would break the chain of int8 layers.
        options = [plain, *([] if layer.is_convolution else _smoothings(layer, spread))]
        factors = min(options, key=lambda option: _noise(layer, spread, option))
        if spread.places >= _FEWEST_PLACES and _noise(layer, spread, factors) <= _MOST_NOISE:
            rounded.append((layer, spread, factors, factors is not plain))
    for layer, *_ in rounded:
        if fused_outputs and layer.is_convolution:
            edit.round_result(layer.result, _grid(spreads[layer.result], 1))
    for layer, spread, factors, smoothed in rounded:
        source = edit.scaled(layer.node, factors) if smoothed else layer.node.input[0]
        layer.node.input[0] = edit.rounded(source, _grid(spread, factors))
        layer.node.input[1] = edit.weights(layer, factors)
    edit.finish()


def _smoothings(layer: Layer, spread: Spread) -> list[Floats]:
    """Factors for the input's channels that move some of their range into the weights, as in SmoothQuant."""
    reach, weights = np.maximum(spread.most, -spread.least), np.abs(layer.weights).max(0)
    reach, weights = (each.clip(1e-3 * each.max() + 1e-12) for each in (reach, weights))
    return [weights ** (1 - share) / reach**share for share in _SMOOTHING]


def _grid(spread: Spread, factors: Floats | int) -> tuple[float, int]:
    """The step and the zero point with which 256 levels cover a tensor."""
    least, most = min((spread.least * factors).min(), 0), max((spread.most * factors).max(), 0)
    step = max(float(most - least), 1e-12) / 255
    return step, round(-least / step)


def _noise(layer: Layer, spread: Spread, factors: Floats) -> float:
    weights = layer.weights.reshape(*layer.weights.shape[:2], -1) / factors[:, None]
    variance, power = spread.variance * factors**2, np.square(weights).sum((0, 2))
    of_inputs = _grid(spread, factors)[0] ** 2 * power.sum()
    of_weights = np.square(_weight_steps(weights)).sum() * variance.sum() * weights.shape[2]
    return float(np.sqrt((of_inputs + of_weights) / 12 / (power @ variance + 1e-20)))


def _weight_steps(weights: Floats) -> Floats:
    """One for each output."""
    return (np.abs(weights).reshape(len(weights), -1).max(1) / 127).clip(1e-12)


class _Edit:
    """Adds nodes to a graph. Each of its methods gives the name of the tensor that it makes."""

    def __init__(self, graph: Any) -> None:
        self._graph, self._made = graph, dict[str, Any]()
        self._makers = {name: node for node in graph.node for name in node.output}
        self._on_grid: set[str] = set()

    def scaled(self, node: Any, factors: Floats) -> str:
        name = f"{node.output[0]}:smoothed"
        return self._node("Mul", name, node.input[0], factors)

    def rounded(self, name: str, grid: tuple[float, int]) -> str:
        return name if name in self._on_grid else self._pair(name, f"{name}:rounded", grid)

    def round_result(self, name: str, grid: tuple[float, int]) -> None:
        """All readers of `name` get it rounded."""
        self._makers[name].output[0] = f"{name}:exact"
        self._on_grid.add(self._pair(f"{name}:exact", name, grid))

    def weights(self, layer: Layer, factors: Floats) -> str:
        """Each layer gets its own, as ONNX Runtime fails to convert shared ones for a CPU without VNNI."""
        weights = layer.weights if layer.is_convolution else layer.weights / factors
        steps, axis = _weight_steps(weights), layer.output_axis
        levels = np.moveaxis(np.rint(weights.T / steps).T.astype(np.int8), 0, axis)
        name = f"{layer.node.output[0]}:weights"
        return self._node("DequantizeLinear", name, levels, steps, np.zeros_like(steps, np.int8), axis=axis)

    def finish(self) -> None:
        """Put each new node before its first reader, and drop the weights that were replaced."""
        graph, ordered = self._graph, []

        def place(name: str) -> None:
            if node := self._made.pop(name, None):
                add(node)

        def add(node: Any) -> None:
            for name in node.input:
                place(name)
            ordered.append(node)

        for node in graph.node:
            add(node)
        for port in graph.output:
            place(port.name)
        read = {name for node in ordered for name in node.input}
        tensors = [tensor for tensor in graph.initializer if tensor.name in read]
        graph.CopyFrom(onnx.helper.make_graph(ordered, graph.name, graph.input, graph.output, tensors))

    def _pair(self, source: str, name: str, grid: tuple[float, int]) -> str:
        step, zero = np.array(grid[0], np.float32), np.array(grid[1], np.uint8)
        levels = self._node("QuantizeLinear", f"{name}:levels", source, step, zero)
        return self._node("DequantizeLinear", name, levels, step, zero)

    def _node(self, kind: str, name: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        if name not in self._made:
            names = [
                item if isinstance(item, str) else f"{name}:{place}" for place, item in enumerate(inputs)
            ]
            self._graph.initializer.extend(
                onnx.numpy_helper.from_array(item, own)
                for item, own in zip(inputs, names, strict=True)
                if not isinstance(item, str)
            )
            self._made[name] = onnx.helper.make_node(kind, names, [name], name, **attributes)
        return name
