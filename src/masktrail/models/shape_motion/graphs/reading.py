"""Memory reading (section 3.1.2), and soft aggregation."""

import torch
from torch import Tensor, nn

from masktrail.models.layers.basic import enlarged
from masktrail.models.shape_motion.settings import KEY_WIDTH

_SURE = 1e-7


def affinity(query: Tensor, memory: Tensor) -> Tensor:
    """Eq. 1 over the root of the keys' width: (..., query cells, memory cells)."""
    # As one product: [q, |q|^2, 1] . [2 m, -1, -|m|^2] is -|q - m|^2.
    ones = torch.ones_like(query[..., :1]), torch.ones_like(memory[..., :1])
    left = torch.cat([query, query.square().sum(-1, True), ones[0]], -1)
    right = torch.cat([2 * memory, -ones[1], -memory.square().sum(-1, True)], -1)
    return left @ (right / KEY_WIDTH**0.5).transpose(-1, -2)


def weighed(scores: Tensor, stranger: Tensor | None) -> Tensor:
    """Eq. 2, over the last axis. With the score of a `stranger`, a cell that matches nothing reads less.

    Without it, ground that has just come into view reads the least bad match as if it were a good one.
    """
    if stranger is None:
        return scores.softmax(-1)
    return scores.softmax(-1) * (scores.logsumexp(-1, True) - stranger).sigmoid()


class Match(nn.Module):
    """Eq. 2 as it is at inference, with top-k filtering and kernelized reading. All objects share it."""

    def __init__(self, top_k: int, kernel: float, stranger: Tensor | None = None) -> None:
        super().__init__()
        self.top_k, self.kernel = top_k, kernel
        self.stranger: Tensor | None
        self.register_buffer("stranger", None if stranger is None else stranger.detach())

    def forward(self, query: Tensor, memory: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """The memory rows that each query cell reads, and their weights. `places` is (query cells, 2)."""
        scores = affinity(query.float(), memory.float())
        if self.kernel:
            # A memory cell speaks only near the query cell that suits it best.
            best = places[scores.argmax(0)]
            scores = scores + affinity(places, best) * (KEY_WIDTH**0.5 / (2 * self.kernel**2))
        scores, rows = scores.topk(self.top_k, 1)
        return rows.int(), weighed(scores, self.stranger)


def aggregated(logits: Tensor) -> Tensor:
    """Logits over the background and the objects (batch, 1 + objects, height, width), from stride 4."""
    chances = enlarged(logits.float(), 4).sigmoid()
    chances = torch.cat([(1 - chances).prod(1, True), chances], 1).clamp(_SURE, 1 - _SURE)
    return (chances / (1 - chances)).log()
