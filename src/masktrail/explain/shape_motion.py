"""As in the shape-and-motion paper's figures: edges, the predicted position, attention and features."""

import cv2
import numpy as np

from masktrail.core import MasktrailError, Span
from masktrail.explain.panels import Panel, heat, scatter, spaced
from masktrail.follow import FollowSession, stored_prompts
from masktrail.follow.passes import recall
from masktrail.follow.plan import Plan
from masktrail.follow.shape_motion.engine import Look, ShapeMotionEngine, cover
from masktrail.store import Run
from masktrail.video import Video, draw

_FRAMES, _SCATTERED_FRAMES = 4, 40


def rows(run: Run, video: Video, device: str) -> list[list[Panel]]:
    """Each frame is followed again, from the stored masks of the frames before it."""
    job = run.settings["job"]
    session = FollowSession(model=job["model"], settings=job.get("settings"), device=device)
    engine, plan = session.engine, Plan.of(stored_prompts(run.path), video, Span.parse(job["frames"]))
    assert isinstance(engine, ShapeMotionEngine)
    shown = [frame.index for frame in run.frames() if frame.instances]
    drawn = []
    for index in spaced([index for index in shown if index > min(plan.starts.values())], _FRAMES):
        done = range(plan.span.start, index, plan.span.step)
        session.reset()
        recall(session, video, run, done, plan.shown_in(done))
        picture = video.picture(index)
        frame = session.step(picture)
        if engine.look:
            drawn.append(
                [(f"frame {index}", draw(picture.pixels, frame)), *_panels(engine, engine.look, video)]
            )
    if not drawn:
        raise MasktrailError("there is nothing to explain: no object was followed past its prompt")
    return [*drawn, [_features(engine, run, video, spaced(shown, _SCATTERED_FRAMES))]]


def _panels(engine: ShapeMotionEngine, look: Look, video: Video) -> list[Panel]:
    settings, read, pixels = engine.network.settings, engine.network.runtime.read, look.encoded.pixels
    panels = []
    for place, title in ((1, "edges"), (2, "shape after the constraint")) if settings.shape else ():
        maps = np.concatenate([read(reading.decoded[place]) for reading in look.readings])
        panels.append((title, heat(pixels, maps.max((0, 1)))))
    if settings.motion:
        foreseen = np.concatenate([reading.foreseen for reading in look.readings])
        panels.append(("predicted position", heat(pixels, foreseen.max(0))))
    reading = look.readings[0]
    rows, weights = map(read, reading.match)
    inside = cv2.resize(look.chances[reading.ids[0]], look.window.grid[::-1], interpolation=cv2.INTER_AREA)
    ends = np.cumsum([np.prod(entry.window.grid) for entry in reading.memory])
    totals = np.bincount(rows.astype(int).ravel(), (weights * inside.reshape(-1, 1)).ravel(), ends[-1])
    entry, attention = max(
        zip(reading.memory, np.split(totals, ends[:-1]), strict=True), key=lambda pair: pair[1].sum()
    )
    remembered = entry.window.cut(video.picture(entry.index).pixels)
    title = f"where object {reading.ids[0]} reads the memory of frame {entry.index}"
    return [
        *panels,
        (title, heat(remembered, attention.reshape(entry.window.grid) / max(attention.max(), 1e-9))),
    ]


def _features(engine: ShapeMotionEngine, run: Run, video: Video, indices: list[int]) -> Panel:
    """A point for each object in each frame: the mean of its memory values under its mask."""
    features, ids = [], []
    for index in indices:
        frame = run.frame(index)
        assert frame is not None
        masks = {item.id: item.mask for item in frame.instances if item.mask}
        engine.reset()
        engine.recall(video.picture(index), frame.instances, masks, gap=True)
        engine.close_frame()
        for id_, mask in masks.items():
            [entry] = engine.bank.of(id_)
            weights = cover(entry.window, mask, entry.window.grid[::-1]).ravel() + 1e-9
            features.append(weights @ engine.network.runtime.read(entry.values[id_]) / weights.sum())
            ids.append(id_)
    return "objects' features, by principal components", scatter(np.array(features), ids)
