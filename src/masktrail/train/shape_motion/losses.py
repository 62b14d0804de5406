"""Running the network through a training clip, and its objective."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from masktrail.core import Mask
from masktrail.models.layers.basic import enlarged
from masktrail.models.shape_motion.graphs.blocks import by_object
from masktrail.models.shape_motion.graphs.network import ShapeMotionNetwork
from masktrail.models.shape_motion.graphs.reading import affinity, aggregated, weighed
from masktrail.models.shape_motion.history import History
from masktrail.models.shape_motion.settings import STRIDE
from masktrail.train.shape_motion.recipes import hardest_share

_EDGE_REACH = 2
_EDGE_WEIGHT = 5.0


def losses(
    network: ShapeMotionNetwork, batch: dict[str, Tensor], done: float, dice: float
) -> dict[str, Tensor]:
    """The first frame's masks are given. Later ones are predicted from all before, without detaching."""
    pixels, truth = batch["pixels"].transpose(0, 1), batch["masks"].transpose(0, 1).float()
    frames, clips = pixels.shape[:2]
    keys, coarsest, features = network.encode(pixels.flatten(0, 1))
    keys, coarsest = keys.split(clips), coarsest.split(clips)
    by_frame = list(zip(*(each.split(clips) for each in features), strict=True))
    masks, values, terms = [truth[0]], [], []
    for time in range(1, frames):
        others = masks[-1].sum(1, True) - masks[-1]
        values.append(network.value_encoder(pixels[time - 1], coarsest[time - 1], masks[-1], others))
        with torch.autocast(pixels.device.type, enabled=False):
            weights = weighed(affinity(keys[time], torch.cat(keys[:time], 1)), network.key_encoder.stranger)
        readout = (weights[:, None] @ torch.cat(values, 2)).flatten(0, 1)
        previous = functional.avg_pool2d(masks[-1].detach(), 4)
        decoded = network.decode(readout, previous, _foreseen(network, masks), by_frame[time])
        with torch.autocast(pixels.device.type, enabled=False):
            logits = aggregated(decoded.logits[:, 0].unflatten(0, (clips, -1)))
            masks.append(logits.softmax(1)[:, 1:])
            term = {"mask": bootstrapped(logits, truth[time], hardest_share(done))}
            if dice:
                term["dice"] = dice * dice_loss(masks[-1], truth[time])
            if network.refinement:
                coarse = aggregated(decoded.coarse[:, 0].unflatten(0, (clips, -1)))
                term["coarse"] = 0.5 * bootstrapped(coarse, truth[time], hardest_share(done))
            if decoded.edges is not None:
                term["edge"] = edge_loss(enlarged(decoded.edges.float(), 4), by_object(truth[time]))
        terms.append(term)
    return {name: torch.stack([term[name] for term in terms]).mean() for name in terms[0]}


def bootstrapped(logits: Tensor, truth: Tensor, share: float) -> Tensor:
    """The cross-entropy of each picture's hardest `share` of pixels."""
    wanted = torch.cat([1 - truth.sum(1, True), truth], 1)
    errors = -(logits.log_softmax(1) * wanted).sum(1).flatten(1)
    return errors.topk(max(int(share * errors.shape[1]), 1), sorted=False).values.mean()


def dice_loss(chances: Tensor, truth: Tensor) -> Tensor:
    """It weighs a small or thin object like a large one. Both are (batch, objects, height, width)."""
    shared, total = (chances * truth).sum((2, 3)), (chances + truth).sum((2, 3))
    return (1 - (2 * shared + 1) / (total + 1)).mean()


def edge_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Edges are the pixels near a mask's outline. Each of the two kinds weighs as the other's share."""
    side = 2 * _EDGE_REACH + 1
    cover = functional.avg_pool2d(masks, side, 1, _EDGE_REACH, count_include_pad=False)
    edges = ((cover > 0.01) & (cover < 0.99)).float()
    weights = torch.where(edges > 0, 1 - edges.mean(), edges.mean())
    return _EDGE_WEIGHT * functional.binary_cross_entropy_with_logits(logits, edges, weights)


@torch.no_grad()
def _foreseen(network: ShapeMotionNetwork, masks: list[Tensor]) -> Tensor:
    """What the frozen motion module makes of the masks so far, at stride 16. It is 0 until there are two."""
    clips, objects, height, width = masks[0].shape
    grid = height // STRIDE, width // STRIDE
    maps = np.zeros((clips * objects, *grid), np.float32)
    if network.motion and len(masks) > 1:
        solid = (torch.stack(masks, 2).flatten(0, 1) > 0.5).cpu().numpy()
        histories = {
            row: History.of([Mask.from_array(each) for each in track])
            for row, track in enumerate(solid)
            if track.any((1, 2)).all()
        }
        if histories:
            stacked = np.stack(
                [history.planes(network.settings.motion_side) for history in histories.values()]
            )
            planes = torch.from_numpy(stacked).to(masks[0].device)
            chances = network.motion(planes, planes[:, -1, :1]).float().sigmoid()[:, 0].cpu().numpy()
            for (row, history), chance in zip(histories.items(), chances, strict=True):
                maps[row] = history.placed(chance, (0, 0, width, height), grid)
    return torch.from_numpy(maps).to(masks[0].device).unflatten(0, (clips, objects))
