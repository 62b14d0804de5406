"""Starting from the public checkpoint of STCN."""

from collections.abc import Mapping

from torch import Tensor

from masktrail.core import MasktrailError
from masktrail.models.shape_motion.graphs.network import ShapeMotionNetwork

_RENAMED = {
    "key_proj.key_proj.": "key_encoder.key.",
    "key_comp.": "key_encoder.query.",
    "attention.ChannelGate.mlp.1.": "attention.channels.0.",
    "attention.ChannelGate.mlp.3.": "attention.channels.2.",
    "attention.SpatialGate.spatial.conv.": "attention.places.",
    "key_encoder.res2.": "key_encoder.layer1.",
}
_BASE = "key_encoder.key.", "key_encoder.query.", "value_encoder.fuser.", "decoder."


def take_stcn(network: ShapeMotionNetwork, checkpoint: Mapping[str, Tensor], source: str) -> None:
    """Fill every weight of the base network. The two modules stay as they are."""
    weights = dict(checkpoint)
    for old, new in _RENAMED.items():
        weights = {name.replace(old, new): value for name, value in weights.items()}
    wanted = {name: value for name, value in network.state_dict().items() if name.startswith(_BASE)}
    for name, value in wanted.items():
        if getattr(weights.get(name), "shape", None) != value.shape:
            raise MasktrailError(f"{source} is not an STCN checkpoint that fits this model, at {name}")
    network.load_state_dict({name: weights[name] for name in wanted}, strict=False)
    for name, encoder in ("key_encoder.", network.key_encoder), ("value_encoder.", network.value_encoder):
        assert encoder.trunk is not None
        encoder.trunk.take({key: value for key, value in weights.items() if key.startswith(name)}, source)
