"""A detector as two steps: `look` takes pixels, and `read` turns what it gives into scores and boxes.

Only this side of the model needs torch.
"""

import torch
from torch import Tensor, nn
from transformers import AutoModelForObjectDetection, PreTrainedModel

from masktrail.core import Size
from masktrail.models.hub import Checkpoint
from masktrail.runtime import Graph, Input


def build(
    checkpoint: Checkpoint, size: Size | None, mean: list[float], deviation: list[float]
) -> dict[str, Graph]:
    """The steps for inputs of `size`, or of any size if it is None, which only DETR itself is known to bear.

    bfloat16 cannot tell neighbouring pixels apart, so whatever holds coordinates runs in float32. In DETR
    that is the heads alone. Its successors refine boxes in every layer.
    """
    model = checkpoint.load(AutoModelForObjectDetection)
    normalise = _Normalise(mean, deviation)
    if size is None:
        graphs = {
            "look": Graph(_DetrTrunk(model, normalise), (Input((1, -192, -256, 3), "uint8"),)),
            "read": Graph(
                _DetrHeads(model), (Input((1, model.config.num_queries, model.config.d_model)),), exact=True
            ),
        }
    else:
        graphs = {"look": Graph(_Whole(model, normalise), (Input((1, *size, 3), "uint8"),), exact=True)}
    for graph in graphs.values():
        graph.module.eval().requires_grad_(False)
    return graphs


class _Normalise(nn.Module):
    def __init__(self, mean: list[float], deviation: list[float]) -> None:
        super().__init__()
        self.mean, self.gain = nn.Buffer(torch.tensor(mean)), nn.Buffer(1 / torch.tensor(deviation))

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels.float() - self.mean) * self.gain).permute(0, 3, 1, 2)


class _Whole(nn.Module):
    def __init__(self, model: PreTrainedModel, normalise: _Normalise) -> None:
        super().__init__()
        self.model, self.normalise = model, normalise

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(pixel_values=self.normalise(pixels))
        return output.logits, output.pred_boxes


class _DetrTrunk(nn.Module):
    """DETR up to its queries' last states. Nothing is padded, so attention needs no masks."""

    def __init__(self, model: PreTrainedModel, normalise: _Normalise) -> None:
        super().__init__()
        self.model, self.normalise = model.model, normalise

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        model = self.model
        stages = model.backbone.model(self.normalise(pixels))
        features = model.input_projection(getattr(stages, "feature_maps", stages)[-1])
        positions = model.position_embedding(features.shape, features.device, torch.float32)
        x, positions = features.flatten(2).transpose(1, 2), positions.flatten(2).transpose(1, 2)
        for layer in model.encoder.layers:
            x = layer(x, None, spatial_position_embeddings=positions)
        queries = model.query_position_embeddings.weight[None]
        states = torch.zeros_like(queries)
        for layer in model.decoder.layers:
            states = layer(states, None, positions, queries, x)
        return (model.decoder.layernorm(states).float(),)


class _DetrHeads(nn.Module):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.classes, self.boxes = model.class_labels_classifier, model.bbox_predictor

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return self.classes(states), self.boxes(states).sigmoid()
