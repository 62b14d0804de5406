"""The objective (section 3.3, eqs. 10 to 12), with the centreness term that SipMask has."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import sigmoid_focal_loss

from masktrail.models.ht_vis.graphs.network import HtVisNetwork
from masktrail.models.ht_vis.settings import STRIDES

_MASK_POINTS = 16
"""A mask is compared at so many points a side of its box, which costs the same for any size of object."""


def losses(network: HtVisNetwork, batch: dict[str, Tensor], done: float) -> dict[str, Tensor]:
    """The terms of eq. 10 for a batch of `targets.draw_batch`. Both frames of a pair are scored."""
    predictions, embeddings, *_ = network(batch["pixels"], lambda features: features[batch["previous"]])
    with torch.autocast(embeddings.device.type, enabled=False):
        logits = predictions.logits.float()
        frame, place, label, slot, reference = batch["positives"].unbind(1)
        wanted = torch.zeros_like(logits)
        wanted[frame, place, label] = 1
        focal = sigmoid_focal_loss(logits, wanted) * batch["known"]

        points, strides = batch["places"][place].split((2, 1), 1)
        true = torch.cat([points - batch["boxes"][:, :2], batch["boxes"][:, 2:] - points], 1)
        found = predictions.distances[frame, place].float().clamp(min=0) * strides
        shared = _area(torch.minimum(true, found))
        iou = (shared + 1) / (_area(true) + _area(found) - shared + 1)
        centred = (
            (torch.minimum(true[:, :2], true[:, 2:]) / torch.maximum(true[:, :2], true[:, 2:])).prod(1).sqrt()
        )
        centreness = predictions.centreness[frame, place, 0].float()

        boxes = torch.cat([points - found[:, :2], points + found[:, 2:]], 1).detach()
        trust = (logits[frame, place, label].sigmoid() * iou).detach()
        mixes = predictions.coefficients[frame, place].float()
        misfit = _mask_errors(predictions.bases.float(), mixes, batch["slots"], frame, slot, boxes)
        paired = batch["previous"][frame] != frame
        return {
            "class": focal.sum() / (len(place) + len(logits)),
            "box": _weighted_mean(-iou.log(), centred),
            "centreness": functional.binary_cross_entropy_with_logits(centreness, centred, reduction="sum")
            / max(len(place), 1),
            "mask": _mean_by_frame(misfit, trust, frame),
            "track": _identity_loss(
                embeddings.float(), batch, frame[paired], boxes[paired], reference[paired]
            ),
        }


def _area(distances: Tensor) -> Tensor:
    return (distances[:, :2] + distances[:, 2:]).prod(1)


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1e-6)


def _mean_by_frame(values: Tensor, weights: Tensor, frame: Tensor) -> Tensor:
    """Each frame counts the same, however many objects it has."""
    totals = (frame[:, None] == frame).float() @ weights
    return _weighted_mean(values, weights / totals.clamp(min=1e-9))


def _mask_errors(
    bases: Tensor, mixes: Tensor, slots: Tensor, frame: Tensor, slot: Tensor, boxes: Tensor
) -> Tensor:
    """For each positive, the mean cross-entropy of its mask within its predicted box."""
    side, (height, width) = _MASK_POINTS, slots.shape[1:]
    steps = (torch.arange(side, device=boxes.device) + 0.5) / side
    shares = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).reshape(-1, 2)
    points = boxes[:, None, :2] + shares * (boxes[:, 2:] - boxes[:, :2])[:, None]
    x, y = points.long().unbind(-1)
    truth = slots[frame[:, None], y.clamp(0, height - 1), x.clamp(0, width - 1)] == slot[:, None]
    grids = (2 * points / points.new_tensor([width, height]) - 1).split(
        frame.bincount(minlength=len(bases)).tolist()
    )
    read = [
        functional.grid_sample(own[None], grid[None], padding_mode="border", align_corners=False)[0]
        for own, grid in zip(bases, grids, strict=True)
    ]
    quadrant = (shares[:, 0] > 0.5) + 2 * (shares[:, 1] > 0.5)
    logits = (torch.cat(read, 1).permute(1, 2, 0) * mixes.unflatten(1, (4, -1))[:, quadrant]).sum(-1)
    return functional.binary_cross_entropy_with_logits(logits, truth.float(), reduction="none").mean(1)


def _identity_loss(
    embeddings: Tensor, batch: dict[str, Tensor], frame: Tensor, boxes: Tensor, reference: Tensor
) -> Tensor:
    """Eqs. 11 and 12: which of the previous frame's N objects each positive is, or none of them."""

    def at(frames: Tensor, points: Tensor) -> Tensor:
        x, y = (points / STRIDES[0]).long().unbind(1)
        return embeddings[frames, :, y.clamp(0, embeddings.shape[2] - 1), x.clamp(0, embeddings.shape[3] - 1)]

    earlier = batch["references"][:, 0].long()
    likeness = at(frame, (boxes[:, :2] + boxes[:, 2:]) / 2) @ at(earlier, batch["references"][:, 1:]).T
    likeness = likeness.masked_fill(batch["previous"][frame][:, None] != earlier, -torch.inf)
    errors = functional.cross_entropy(functional.pad(likeness, (1, 0)), reference + 1, reduction="none")
    return _mean_by_frame(errors, torch.ones_like(errors), frame)
