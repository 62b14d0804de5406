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


class Match(nn.Module):
    """Eq. 2 as it is at inference, with top-k filtering and kernelized reading. All objects share it."""

    def __init__(self, top_k: int, kernel: float) -> None:
        super().__init__()
        self.top_k, self.kernel = top_k, kernel

    def forward(self, query: Tensor, memory: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """The memory rows that each query cell reads, and their weights. `places` is (query cells, 2)."""
        scores = affinity(query.float(), memory.float())
        if self.kernel:
            # A memory cell speaks only near the query cell that suits it best.
            best = places[scores.argmax(0)]
            scores = scores + affinity(places, best) * (KEY_WIDTH**0.5 / (2 * self.kernel**2))
        scores, rows = scores.topk(self.top_k, 1)
        return rows.int(), scores.softmax(1)


def aggregated(logits: Tensor) -> Tensor:
    """Logits over the background and the objects (batch, 1 + objects, height, width), from stride 4."""
    chances = enlarged(logits.float(), 4).sigmoid()
    chances = torch.cat([(1 - chances).prod(1, True), chances], 1).clamp(_SURE, 1 - _SURE)
    return (chances / (1 - chances)).log()
