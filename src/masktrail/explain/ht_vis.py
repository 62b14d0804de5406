"""HT-VIS's offsets, and a Grad-CAM map as in its figure 6."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from masktrail.explain.panels import Panel, Pixels, fitted, heat, spaced
from masktrail.models.folder import settings_of
from masktrail.models.ht_vis import HtVisSettings, graphs
from masktrail.models.ht_vis.detector import canvas_of
from masktrail.models.ht_vis.graphs.compensation import DILATIONS
from masktrail.models.ht_vis.graphs.network import HtVisNetwork
from masktrail.models.ht_vis.settings import STRIDES, locations
from masktrail.models.hub import Checkpoint
from masktrail.store import Run
from masktrail.video import Video, colour, draw

_FRAMES, _ARROWS = 4, 20


def rows(run: Run, video: Video, checkpoint: Checkpoint) -> list[list[Panel]]:
    settings = settings_of(checkpoint, HtVisSettings(), run.settings["job"].get("settings"))
    network, indices, drawn = graphs.load(checkpoint, settings), [frame.index for frame in run.frames()], []
    for place in spaced(range(len(indices)), _FRAMES):
        before = place if run.settings.get("stills") else max(place - 1, 0)
        pictures = [video.picture(indices[at]).pixels for at in (before, place)]
        pair = np.stack([canvas_of(pixels, settings)[0] for pixels in pictures])
        stride, attention, offsets = _look(network, pair)
        frame = run.frame(indices[place])
        assert frame is not None
        row = [
            (f"frame {frame.index}", draw(pictures[1], frame)),
            (f"Grad-CAM at stride {stride}", heat(pair[1], attention)),
        ]
        if offsets is not None:
            row.append(
                (f"mean offsets for dilations {', '.join(map(str, DILATIONS))}", _arrows(pair[1], offsets))
            )
        drawn.append(row)
    return drawn


def _look(network: HtVisNetwork, pair: Pixels) -> tuple[int, NDArray[np.float32], NDArray[np.float32] | None]:
    """Grad-CAM of the confident logits on the class branch, at the level with most of them; the offsets."""
    levels: list[torch.Tensor] = []

    def tap(_: object, inputs: tuple[torch.Tensor]) -> None:
        levels.append(inputs[0].requires_grad_())

    with network.head.logits.register_forward_pre_hook(tap):
        outputs = network(torch.from_numpy(pair), lambda features: features[[0, 0]])
    logits = outputs.predictions.logits[1].amax(1)
    confident = logits >= min(float(logits.detach().max()), 0)
    strides = locations(pair.shape[1:3])[confident.numpy(), 2]
    stride = max(STRIDES, key=lambda each: np.count_nonzero(strides == each))
    level = levels[STRIDES.index(stride)]
    [gradient] = torch.autograd.grad(logits[confident].sum(), level)
    attention = (gradient[1].mean((1, 2), keepdim=True) * level[1].detach()).sum(0).relu()
    offsets = None if outputs.offsets is None else outputs.offsets[1].detach().numpy()
    return stride, (attention / attention.max().clamp(min=1e-12)).numpy(), offsets


def _arrows(pixels: Pixels, offsets: NDArray[np.float32]) -> Pixels:
    """For each branch, in the colours of ids 1 to 4, the mean shift of its nine taps at its true length."""
    canvas, (rows, columns) = fitted(pixels) // 2, offsets.shape[1:]
    cell, every = canvas.shape[1] / columns, -(-columns // _ARROWS)
    for branch, shifts in enumerate(offsets.reshape(len(DILATIONS), 9, 2, rows, columns).mean(1), 1):
        for y, x in every // 2 + every * np.indices((rows // every, columns // every)).reshape(2, -1).T:
            start = (np.array([x, y]) + 0.5) * cell
            ends = (
                np.rint(point).astype(int).tolist() for point in (start, start + cell * shifts[::-1, y, x])
            )
            cv2.arrowedLine(canvas, *ends, colour(branch), 1, cv2.LINE_AA, tipLength=0.25)
    return canvas
