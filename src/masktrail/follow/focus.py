"""The focus engine: SAM 2.1 in a window around each object."""

from collections.abc import Collection, Sequence

import numpy as np

from masktrail.core import Instance, Mask, Picture
from masktrail.core.boxes import shared_area
from masktrail.follow.engine import Outline
from masktrail.follow.overlaps import settle, without_disowned
from masktrail.follow.past import Past
from masktrail.follow.presets import Preset
from masktrail.follow.prompt import MOST_OBJECTS, Prompt
from masktrail.follow.prompting import sight_mask, sight_prompt
from masktrail.follow.search import search
from masktrail.follow.sharing import encode_together
from masktrail.follow.sighting import Sighting
from masktrail.follow.target import Target
from masktrail.models.sam2 import Sam2

_FEW = 8


class FocusEngine:
    """An `Engine`."""

    most_objects = MOST_OBJECTS

    def __init__(self, network: Sam2, preset: Preset) -> None:
        self._network, self._preset = network, preset
        self.reset()

    def reset(self) -> None:
        self._past = Past()
        self._targets: dict[int, Target] = {}
        self._picture: Picture | None = None
        self._sightings: dict[int, Sighting] = {}
        self._reserved: list[Mask] = []
        self._outcome: dict[int, Sighting] | None = None

    def step(self, picture: Picture, prompts: Sequence[Prompt], taken: Sequence[Mask]) -> None:
        self._advance(picture)
        self._reserved = list(taken)
        # Prompts and objects in view go first, since one that comes out of hiding must not take their pixels.
        self.prompt(prompts)
        targets = {id_: target for id_, target in self._targets.items() if id_ not in self._sightings}
        for in_view in True, False:
            self._find({id_: item for id_, item in targets.items() if (item.unseen == 1) == in_view}, picture)
        lost = {id_: item for id_, item in targets.items() if not self._sees(id_)}
        self._sightings |= search(lost, picture, self._masks(), self._preset)

    def prompt(self, prompts: Sequence[Prompt]) -> None:
        assert self._picture is not None
        self._outcome = None
        for prompt in prompts:
            target = self._targets.get(prompt.id)
            known = (target.memory, target.course.box) if target else ()
            self._sightings[prompt.id] = sight_prompt(
                self._network, self._preset, self._picture, prompt, *known
            )

    def drop(self, id: int) -> None:
        self._targets.pop(id, None)
        self._sightings.pop(id, None)
        self._outcome = None

    def recall(
        self, picture: Picture, known: Sequence[Instance], prompted: Collection[int], gap: bool
    ) -> None:
        self._advance(picture)
        for target in self._targets.values() if gap else ():
            target.whereabouts.lose_sight()
        for item in known:
            assert item.mask is not None
            earlier = self._targets.get(item.id)
            self._sightings[item.id] = sight_mask(
                self._network,
                self._preset,
                picture,
                item.mask,
                prompted=item.id in prompted or not earlier,
                given=earlier.given if earlier else not item.model_labelled,
            )

    def outlines(self) -> dict[int, Outline]:
        return {id_: Outline(item.mask, item.quality, item.given) for id_, item in self._settled().items()}

    def _find(self, targets: dict[int, Target], picture: Picture) -> None:
        windows = {id_: window for id_, target in targets.items() if (window := target.window())}
        ids = list(windows)
        for place, encoded in encode_together(self._network, picture.pixels, list(windows.values())):
            self._sightings[ids[place]] = targets[ids[place]].find(encoded, self._masks())

    def _advance(self, picture: Picture) -> None:
        if self._picture:
            for id_, sighting in self._settled().items():
                if id_ in self._targets:
                    self._targets[id_].learn(sighting)
                elif self._sees(id_):
                    # An object that begins wholly under another's mask is still worth following.
                    first = sighting if sighting.found else self._sightings[id_]
                    self._targets[id_] = Target(self._network, self._preset, first, self._past)
        self._picture, self._sightings, self._reserved, self._outcome = picture, {}, [], None
        self._past.add(picture)
        for target in self._targets.values():
            target.advance()
        in_view = [target for target in self._targets.values() if target.unseen == 1]
        boxes = np.reshape([target.course.box for target in in_view], (-1, 4))
        for target, meetings in zip(in_view, shared_area(boxes[:, None], boxes), strict=True):
            target.crowded, target.one_of_many = bool(np.count_nonzero(meetings) > 1), len(in_view) > _FEW

    def _settled(self) -> dict[int, Sighting]:
        if self._outcome is None:
            courses = {id_: target.course for id_, target in self._targets.items()}
            self._outcome = settle(without_disowned(self._sightings), courses, self._reserved)
        return self._outcome

    def _sees(self, id_: int) -> bool:
        return id_ in self._sightings and self._sightings[id_].found

    def _masks(self) -> list[Mask]:
        return [*self._reserved, *(item.mask for item in self._sightings.values() if item.found)]
