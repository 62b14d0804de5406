"""The per-video state and decisions around the shape-and-motion network."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce

import cv2
import numpy as np

from masktrail.core import Instance, Mask, Picture
from masktrail.follow.engine import Outline
from masktrail.follow.presets import Preset
from masktrail.follow.prompt import Prompt
from masktrail.follow.prompting import sight_prompt
from masktrail.follow.shape_motion.memory import Bank, Entry
from masktrail.follow.shape_motion.trail import Trail, window_for
from masktrail.models.sam2 import Sam2, Window
from masktrail.models.shape_motion import ShapeMotion
from masktrail.models.shape_motion.network import Encoded, Maps
from masktrail.runtime import Handle

_BATCH = 8


@dataclass(frozen=True, eq=False)
class Reading:
    """What some objects read of which `memory`, where they were `foreseen`, and the decoder's outputs."""

    ids: list[int]
    memory: tuple[Entry, ...]
    match: tuple[Handle, Handle]
    foreseen: Maps
    decoded: tuple[Handle, ...]


@dataclass(frozen=True, eq=False)
class Look:
    """One pass over a frame. `chances` has a map of the window for each object."""

    window: Window
    encoded: Encoded
    chances: dict[int, Maps]
    readings: Sequence[Reading] = ()


class ShapeMotionEngine:
    """An `Engine`. The network follows masks only, so `sam` is loaded if a prompt is a box or clicks."""

    most_objects = 100
    look: Look | None
    """At the latest frame, if any object was followed into it."""
    _found: dict[int, Outline]
    _stated: dict[int, Outline]
    _prompted: set[int]

    def __init__(self, network: ShapeMotion, sam: Callable[[], Sam2], preset: Preset) -> None:
        self.network, self._sam, self._preset = network, cache(sam), preset
        self.reset()

    def reset(self) -> None:
        self.bank = Bank(self.network.settings)
        self._trails: dict[int, Trail] = {}
        self._picture: Picture | None = None
        self._open_frame(None)

    def step(self, picture: Picture, prompts: Sequence[Prompt], taken: Sequence[Mask]) -> None:
        self.close_frame()
        self._open_frame(picture, taken)
        if self._trails:
            self.look = self._look(picture)
            self._found = _outlines(self.look)
        self.prompt(prompts)

    def prompt(self, prompts: Sequence[Prompt]) -> None:
        assert self._picture is not None
        for prompt in prompts:
            given, mask = not (prompt.box or prompt.clicks), prompt.mask
            if not given or mask is None:
                # Clicks alone mend the mask that was followed into this frame.
                followed = self._found.get(prompt.id)
                asked = (
                    replace(prompt, mask=followed.mask) if followed and not (mask or prompt.box) else prompt
                )
                mask = sight_prompt(self._sam(), self._preset, self._picture, asked).mask
            self._stated[prompt.id] = Outline(mask, 1.0, given)
            self._prompted.add(prompt.id)

    def drop(self, id: int) -> None:
        self.bank.drop(id)
        for table in self._trails, self._found, self._stated:
            table.pop(id, None)
        self._prompted.discard(id)

    def recall(
        self, picture: Picture, known: Sequence[Instance], prompted: Collection[int], gap: bool
    ) -> None:
        self.close_frame()
        self._open_frame(picture)
        for trail in self._trails.values() if gap else ():
            trail.masks.clear()
        self._stated = {
            item.id: Outline(item.mask, item.score, not item.model_labelled) for item in known if item.mask
        }
        self._prompted = {id_ for id_ in self._stated if id_ in prompted or id_ not in self._trails}

    def outlines(self) -> dict[int, Outline]:
        """Given masks come first, then prompted ones with the smaller of two ahead, then followed ones."""
        stated = sorted(self._stated.items(), key=lambda pair: (not pair[1].given, pair[1].mask.area))
        settled, claimed = {}, list(self._taken)
        for id_, item in [*stated, *(pair for pair in self._found.items() if pair[0] not in self._stated)]:
            settled[id_] = replace(item, mask=reduce(Mask.__sub__, claimed, item.mask))
            claimed += [item.mask] if id_ in self._stated else []
        return settled

    def _open_frame(self, picture: Picture | None, taken: Sequence[Mask] = ()) -> None:
        self._picture, self._taken = picture, taken
        self.look, self._found, self._stated, self._prompted = None, {}, {}, set()

    def close_frame(self) -> None:
        """Remember the latest frame. The next step does this."""
        if self._picture is None:
            return
        masks = {id_: item.mask for id_, item in self.outlines().items()}
        # An object that begins wholly under another's mask is still worth following.
        shown = {id_: masks[id_] if masks[id_].area else self._stated[id_].mask for id_ in self._prompted}
        shown = {id_: mask for id_, mask in shown.items() if mask.area}
        for id_, trail in self._trails.items():
            trail.add(masks.get(id_))
        self._trails |= {id_: Trail(mask) for id_, mask in shown.items()}
        masks = {id_: mask for id_, mask in (masks | shown).items() if id_ in self._trails}
        if not masks or not self.bank.passes(bool(self._prompted)):
            return
        look = self.look
        if look is None or self._stated or self._taken:
            window = window_for(self._trails.values(), self._picture.size, self.network.settings, bool(shown))
            encoded = self.network.encode(window.cut(self._picture.pixels))
            look = Look(window, encoded, {id_: cover(window, mask) for id_, mask in masks.items()})
        everything, values = sum(look.chances[id_] for id_ in masks), dict[int, Handle]()
        for ids in _batches(list(masks)):
            own = np.stack([look.chances[id_] for id_ in ids])
            values.update(zip(ids, self.network.remember(look.encoded, own, everything - own), strict=True))
        self.bank.add(Entry(self._picture.index, look.window, look.encoded.keys, values), shown)

    def _look(self, picture: Picture) -> Look:
        network = self.network
        window = window_for(self._trails.values(), picture.size, network.settings)
        encoded, groups = network.encode(window.cut(picture.pixels)), dict[tuple[Entry, ...], list[int]]()
        for id_ in self._trails:
            groups.setdefault(self.bank.of(id_), []).append(id_)
        readings = []
        for memory, members in groups.items():
            match = network.match(encoded, [entry.keys for entry in memory])
            for ids in _batches(members):
                values = [entry.values[id_] for id_ in ids for entry in memory]
                previous, foreseen = self._priors([self._trails[id_] for id_ in ids], window)
                readings.append(
                    Reading(
                        ids,
                        memory,
                        match,
                        foreseen,
                        network.decode(encoded, match, values, previous, foreseen),
                    )
                )
        chances = network.aggregate([reading.decoded[0] for reading in readings])[1:]
        order = [id_ for reading in readings for id_ in reading.ids]
        return Look(window, encoded, dict(zip(order, chances, strict=True)), readings)

    def _priors(self, trails: Sequence[Trail], window: Window) -> tuple[Maps, Maps]:
        """In the window: the objects' last masks at stride 4, and their predicted ones at stride 16."""
        settings, (rows, columns) = self.network.settings, window.grid
        previous = np.zeros((len(trails), 4 * rows, 4 * columns), np.float32)
        foreseen = np.zeros((len(trails), rows, columns), np.float32)
        for row, trail in enumerate(trails):
            if settings.shape and settings.constraint and trail.masks:
                previous[row] = cover(window, trail.masks[-1], (4 * columns, 4 * rows))
        histories = {
            row: each for row, trail in enumerate(trails) if settings.motion and (each := trail.history)
        }
        chances = self.network.foresee(list(histories.values())) if histories else ()
        for (row, history), chance in zip(histories.items(), chances, strict=True):
            foreseen[row] = history.placed(chance, window.box, window.grid)
        return previous, foreseen


def _outlines(look: Look) -> dict[int, Outline]:
    """Each pixel goes to the likeliest of the objects and the background."""
    chances = np.stack(list(look.chances.values()))
    background, outlines = 1 - chances.sum(0), {}
    best, second = background, np.zeros_like(background)
    for chance in chances:
        best, second = np.maximum(best, chance), np.maximum(second, np.minimum(best, chance))
    for id_, chance in look.chances.items():
        wins = chance > second
        # Only the likeliest leads, so resampled leads cannot both be positive in one pixel.
        lead = chance - np.where(wins, second, best)
        outlines[id_] = Outline(look.window.mask(lead), float(chance[wins].mean()) if wins.any() else 0.0)
    return outlines


def cover(window: Window, mask: Mask, size: tuple[int, int] | None = None) -> Maps:
    """The share of each pixel of the network's input, or of a map of `size` (x, y), that the mask covers."""
    pixels = mask.crop(window.box).view(np.uint8) * np.uint8(255)
    return cv2.resize(pixels, size or window.input_size, interpolation=cv2.INTER_AREA) / np.float32(255)


def _batches(ids: list[int]) -> Iterator[list[int]]:
    return (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
