"""HT-VIS in torch, and as a graph for one frame whose state is explicit inputs and outputs."""

import torch
from torch import Tensor, nn

from masktrail.models.folder import load_weights
from masktrail.models.ht_vis.graphs.network import HtVisNetwork
from masktrail.models.ht_vis.settings import HtVisSettings, carried
from masktrail.models.hub import Checkpoint
from masktrail.models.layers.basic import as_rows
from masktrail.runtime import Graph, Input


class OneFrame(nn.Module):
    def __init__(self, network: HtVisNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor, first: Tensor, *before: Tensor) -> tuple[Tensor, ...]:
        """`first` is 1 for a frame that is its own predecessor, and else 0. `before` is what was `carried`.

        Gives by location the class scores, the distances and the coefficients; the bases (rows, columns,
        bases); the embeddings by place at stride 8; and what the next frame needs.
        """
        kept: list[Tensor] = []

        def recall(features: Tensor) -> Tensor:
            kept.append(features)
            return torch.where(first > 0, features, before[len(kept) - 1].to(features.dtype))

        (logits, centreness, distances, coefficients, bases), embeddings, *_ = self.network(pixels, recall)
        rows = logits.sigmoid() * centreness.sigmoid(), distances, coefficients
        return *(each[0] for each in (*rows, bases.permute(0, 2, 3, 1), as_rows(embeddings))), *kept


def load(checkpoint: Checkpoint, settings: HtVisSettings) -> HtVisNetwork:
    """The trained network, ready for inference."""
    network = HtVisNetwork(settings, len(checkpoint.config["classes"]))
    load_weights(network, checkpoint)
    return network.eval().requires_grad_(False)


def build(network: HtVisNetwork) -> dict[str, Graph]:
    size = 256, 384
    shapes = carried(network.settings, size)
    state = [Input((1, width, -rows, -columns)) for _, width, rows, columns in shapes.values()]
    inputs = Input((1, -size[0], -size[1], 3), "uint8"), Input((1,)), *state
    names = f"pixels first {' '.join(shapes)} -> scores distances coefficients bases embeddings"
    return {"find": Graph(OneFrame(network), inputs, names=" next_".join([names, *shapes]))}
