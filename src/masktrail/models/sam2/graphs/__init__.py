"""The steps of SAM 2.1, built from transformers' layers. Only this side of the model needs torch.

Each step serves grids of every size, so it is converted once. On a CPU that costs a few percent against a
graph compiled for one size, and spares a compilation and a copy of the weights for each size.
"""

from transformers import Sam2VideoModel

from masktrail.models.hub import Checkpoint
from masktrail.models.sam2.graphs.decoder import Decode, MaskConditioned, Unconditioned
from masktrail.models.sam2.graphs.encoder import Encode
from masktrail.models.sam2.graphs.memory import Attend, Remember
from masktrail.models.sam2.graphs.positions import GridPositions, PointerTokens, PromptTokens
from masktrail.runtime import Graph, Input


def build(checkpoint: Checkpoint) -> dict[str, Graph]:
    """Each step by name. The examples are of a grid of 12 rows and 16 columns."""
    model = checkpoint.load(Sam2VideoModel)
    pixels, mask = Input((1, -192, -256, 3), "uint8"), Input((1, 1, -192, -256))
    patches = Input((1, -48, -64, model.vision_encoder.backbone.config.hidden_size))
    features, middle, fine = Input((1, -12, -16, 256)), Input((1, -24, -32, 64)), Input((1, -48, -64, 32))
    per_token = Input((-192, 256))
    memory = Input((-300, 64)), Input((-300, 320)), Input((-300,), "int64"), Input((-300,))
    graphs = {
        "grid_positions": Graph(GridPositions(model), (Input((-12, -16, 2)),), exact=True),
        "prompt_tokens": Graph(
            PromptTokens(model), (Input((-2, -3, 2)), Input((-2, -3), "int64")), exact=True
        ),
        "pointer_tokens": Graph(PointerTokens(model), (Input((-5, 256)), Input((-5,))), exact=True),
        "encode": Graph(Encode(model), (pixels, patches)),
        "attend": Graph(Attend(model), (features, per_token, per_token, *memory)),
        "unconditioned": Graph(Unconditioned(model), (features,), exact=True),
        "mask_conditioned": Graph(MaskConditioned(model), (features, mask), exact=True),
        "decode": Graph(Decode(model), (features, middle, fine, per_token, Input((-2, -9, 256)))),
        "remember": Graph(Remember(model), (features, mask, Input((1,)))),
    }
    for graph in graphs.values():
        graph.module.eval().requires_grad_(False)
    return graphs
