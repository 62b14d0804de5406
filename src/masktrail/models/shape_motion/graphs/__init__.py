"""The shape-and-motion network in torch, and as graphs whose memory is explicit inputs and outputs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from masktrail.models.folder import load_weights
from masktrail.models.hub import Checkpoint
from masktrail.models.shape_motion.graphs.network import MotionNetwork, ShapeMotionNetwork
from masktrail.models.shape_motion.graphs.reading import Match, aggregated
from masktrail.models.shape_motion.settings import HISTORY, KEY_WIDTH, MotionSettings, ShapeMotionSettings
from masktrail.runtime import Graph, Input


class _Part(nn.Module):
    """One of the ways in which a network is called."""

    def __init__(self, network: nn.Module, call: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.network, self.call = network, call

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.call(self.network, *inputs)


def load(checkpoint: Checkpoint, settings: MotionSettings) -> Any:
    """The trained network, or the motion module alone, ready for inference."""
    network = (
        ShapeMotionNetwork(settings) if isinstance(settings, ShapeMotionSettings) else MotionNetwork(settings)
    )
    load_weights(network, checkpoint)
    return network.eval().requires_grad_(False)


def foresee(motion: nn.Module, settings: MotionSettings) -> Graph:
    side = settings.motion_side
    inputs = Input((-2, HISTORY, 4, side, side)), Input((-2, 1, -side, -side))
    part = _Part(motion, lambda module, *masks: (module(*masks).sigmoid(),))
    return Graph(part, inputs, names="history last -> chances")


def build(network: ShapeMotionNetwork) -> dict[str, Graph]:
    settings, (rows, columns) = network.settings, (10, 12)
    cells, top_k = rows * columns, settings.top_k
    pixels, masks = (
        Input((1, -16 * rows, -16 * columns, 3), "uint8"),
        Input((1, -2, -16 * rows, -16 * columns)),
    )
    with torch.no_grad():
        device = next(network.parameters()).device
        _, *maps = _encode(network, torch.zeros(1, 16 * rows, 16 * columns, 3, device=device))
    coarsest, *features = (Input((1, each.shape[1], -each.shape[2], -each.shape[3])) for each in maps)
    keys = Input((-cells, KEY_WIDTH)), Input((-3 * cells, KEY_WIDTH)), Input((-cells, 2))
    memory = Input((-cells, top_k), "int32"), Input((-cells, top_k)), Input((-6 * cells, settings.width))
    priors = Input((1, -2, -4 * rows, -4 * columns)), Input((1, -2, -rows, -columns))
    logits = Input((-2, 1, -4 * rows, -4 * columns))
    shared = "query skip_8 skip_4" + " stream gradient" * settings.shape
    decoded = "logits" + " edges shape_map" * settings.shape
    graphs = {
        "encode": Graph(_Part(network, _encode), (pixels,), names=f"pixels -> keys coarsest {shared}"),
        "remember": Graph(
            _Part(network.value_encoder, _remember),
            (pixels, coarsest, masks, masks),
            names="pixels coarsest masks others -> values",
        ),
        "match": Graph(
            Match(top_k, settings.kernel, network.key_encoder.stranger),
            keys,
            exact=True,
            names="keys memory_keys places -> rows weights",
        ),
        "decode": Graph(
            _Part(network, _decode),
            (*memory, *priors, *features),
            names=f"rows weights memory_values previous foreseen {shared} -> {decoded}",
        ),
        "aggregate": Graph(
            _Part(nn.Identity(), _aggregate), (logits,), exact=True, names="logits -> chances"
        ),
    }
    return graphs | ({"foresee": foresee(network.motion, settings)} if network.motion else {})


def _encode(network: ShapeMotionNetwork, pixels: Tensor) -> tuple[Tensor, ...]:
    keys, coarsest, features = network.encode(pixels)
    return keys[0], coarsest, *features


def _remember(encoder: nn.Module, *inputs: Tensor) -> tuple[Tensor]:
    return (encoder(*inputs)[0],)


def _decode(
    network: ShapeMotionNetwork,
    rows: Tensor,
    weights: Tensor,
    values: Tensor,
    previous: Tensor,
    foreseen: Tensor,
    *features: Tensor,
) -> tuple[Tensor, ...]:
    chosen = values.reshape(previous.shape[1], -1, network.settings.width).index_select(1, rows.flatten())
    readout = (weights[:, None] @ chosen.unflatten(1, (-1, network.settings.top_k)))[:, :, 0]
    logits, _, edges, shape_map = network.decode(readout, previous, foreseen, features)
    return (logits,) if edges is None or shape_map is None else (logits, edges.sigmoid(), shape_map)


def _aggregate(_: nn.Module, logits: Tensor) -> tuple[Tensor]:
    return (aggregated(logits.transpose(0, 1)).softmax(1)[0],)
