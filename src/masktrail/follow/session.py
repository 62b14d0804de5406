"""Following objects through frames that come one at a time."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Frame, Instance, Mask, MasktrailError, Picture
from masktrail.core.boxes import shared_area
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.follow.overlaps import settle
from masktrail.follow.presets import DEFAULT_PRESET, preset_named
from masktrail.follow.prompt import Prompt, check_count, merged
from masktrail.follow.prompting import sight_mask, sight_prompt
from masktrail.follow.search import search
from masktrail.follow.sighting import Sighting
from masktrail.follow.target import Target
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.motion import CameraMotion
from masktrail.runtime import open_runtime
from masktrail.video.feeding import next_picture


class FollowSession:
    """Takes one video's frames in turn. Its memory does not grow with their number.

    The latest frame stays open to `prompt` and `drop`, and is remembered only when the next one comes.
    """

    def __init__(
        self, *, preset: str = DEFAULT_PRESET, model: str | Path = DEFAULT_MODEL, device: str = "auto"
    ) -> None:
        self._preset = preset_named(preset)
        self.choices = {"preset": preset, "model": str(model)}
        self.runtime = open_runtime(device)
        self._network = Sam2(model, self.runtime)
        self.reset()

    def reset(self) -> None:
        """Forget all objects and frames, and keep the model for another video."""
        self._camera = CameraMotion()
        self._targets: dict[int, Target] = {}
        self._labels: dict[int, str] = {}
        self._picture: Picture | None = None
        self._prompts: dict[int, Prompt] = {}
        self._sightings: dict[int, Sighting] = {}
        self._reserved: list[Mask] = []

    @property
    def index(self) -> int:
        """The index of the latest frame, or -1."""
        return self._picture.index if self._picture else -1

    def step(
        self,
        picture: Picture | NDArray[np.uint8],
        prompts: Iterable[Prompt] = (),
        *,
        taken: Sequence[Mask] = (),
    ) -> Frame:
        """Follow every object into the next frame, which may be bare uint8 RGB pixels (height, width, 3).

        `prompts` add or correct objects in this frame. No object gets a pixel of the masks in `taken`.
        """
        picture = next_picture(picture, self._picture)
        prompts = self._checked(prompts, picture)
        self._advance(picture)
        self._reserved = list(taken)
        restated = {prompt.id for prompt in prompts if prompt.box or (prompt.mask and prompt.mask.area)}
        targets = {id_: target for id_, target in self._targets.items() if id_ not in restated}
        for id_, target in sorted(targets.items(), key=lambda item: item[1].course.unseen):
            if sighting := target.find(picture, self._masks()):
                self._sightings[id_] = sighting
        self._apply(prompts, picture)
        lost = {
            id_: item for id_, item in targets.items() if id_ not in self._prompts and not self._sees(id_)
        }
        self._sightings |= search(lost, picture, self._masks(), self._preset)
        return self._frame(picture)

    def prompt(self, *prompts: Prompt) -> Frame:
        """Add or correct objects in the latest frame, and give that frame again. Clicks in a frame add up."""
        picture = self._latest()
        self._apply(self._checked(prompts, picture), picture)
        return self._frame(picture)

    def drop(self, id: int) -> Frame:
        """Stop following an object, and give the latest frame without it."""
        if id not in self._labels:
            raise MasktrailError(f"object {id} is not being followed")
        for table in self._targets, self._labels, self._prompts, self._sightings:
            table.pop(id, None)
        return self._frame(self._latest())

    def recall(
        self, picture: Picture, known: Iterable[Instance], prompted: Collection[int], gap: bool
    ) -> None:
        """Take in a frame whose masks are `known` from a stored run. A `gap` is frames left out before."""
        self._advance(picture)
        for target in self._targets.values():
            target.course.unseen += gap
        for item in known:
            if item.mask:
                earlier = self._targets.get(item.id)
                self._sightings[item.id] = sight_mask(
                    self._network,
                    self._preset,
                    picture,
                    item.mask,
                    prompted=item.id in prompted or not earlier,
                    given=earlier.given if earlier else not item.model_labelled,
                )
                self._labels[item.id] = item.label

    def _checked(self, prompts: Iterable[Prompt], picture: Picture) -> list[Prompt]:
        """Refuses before anything has changed, so that the session can go on."""
        if self._picture and self._picture.size != picture.size:
            sizes = [f"{item.size[1]}x{item.size[0]}" for item in (picture, self._picture)]
            raise MasktrailError(
                f"frame {picture.index} is {sizes[0]} pixels, but those before are {sizes[1]}"
            )
        prompts = list(prompts)
        for prompt in prompts:
            if prompt.frame not in (None, picture.index):
                raise MasktrailError(f"{prompt} was given at frame {picture.index}")
        prompts = merged(prompts, picture.size)
        for prompt in prompts:
            if not prompt.shows_object and prompt.id not in self._labels:
                raise MasktrailError(
                    f"{prompt} does not show it: it needs a box, a point or a mask with pixels"
                )
        check_count(len({*self._labels, *(prompt.id for prompt in prompts)}))
        return prompts

    def _advance(self, picture: Picture) -> None:
        if self._picture:
            for id_, sighting in self._settled().items():
                if id_ in self._targets:
                    self._targets[id_].learn(sighting, self._picture)
                elif self._sees(id_):
                    # An object that begins wholly under another's mask is still worth following.
                    first = sighting if sighting.found else self._sightings[id_]
                    self._targets[id_] = Target(self._network, self._preset, first, self._picture)
        self._picture, self._sightings, self._prompts, self._reserved = picture, {}, {}, []
        motion = self._camera.step(picture.pixels)
        for target in self._targets.values():
            target.course.advance(motion)
            target.course.unseen += self._camera.cut
        in_view = [target for target in self._targets.values() if target.course.unseen == 1]
        boxes = np.reshape([target.course.box for target in in_view], (-1, 4))
        for target, meetings in zip(in_view, shared_area(boxes[:, None], boxes), strict=True):
            target.crowded = bool(np.count_nonzero(meetings) > 1)

    def _apply(self, prompts: list[Prompt], picture: Picture) -> None:
        for prompt in prompts:
            id_ = prompt.id
            self._labels[id_] = prompt.label or self._labels.get(id_, DEFAULT_LABEL)
            self._prompts[id_] = self._prompts[id_].followed_by(prompt) if id_ in self._prompts else prompt
            self._sightings[id_] = sight_prompt(
                self._network, self._preset, picture, self._prompts[id_], self._targets.get(id_)
            )

    def _frame(self, picture: Picture) -> Frame:
        instances = tuple(
            Instance(
                id_,
                item.mask.box,
                item.mask,
                self._labels[id_],
                round(item.quality, 3),
                False,
                not item.given,
            )
            for id_, item in sorted(self._settled().items())
            if item.found
        )
        return Frame(picture.index, instances, picture.size, picture.time, picture.name)

    def _settled(self) -> dict[int, Sighting]:
        courses = {id_: target.course for id_, target in self._targets.items()}
        return settle(self._sightings, courses, self._reserved)

    def _latest(self) -> Picture:
        if self._picture is None:
            raise MasktrailError("there is no frame yet: give the first prompts to step")
        return self._picture

    def _sees(self, id_: int) -> bool:
        return id_ in self._sightings and self._sightings[id_].found

    def _masks(self) -> list[Mask]:
        return [*self._reserved, *(item.mask for item in self._sightings.values() if item.found)]
