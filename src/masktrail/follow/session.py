"""Following objects through frames that come one at a time."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Frame, Instance, Mask, MasktrailError, Picture
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.core.settings import Changes
from masktrail.follow.engine import Engine
from masktrail.follow.focus import FocusEngine
from masktrail.follow.presets import DEFAULT_PRESET, preset_named
from masktrail.follow.prompt import Prompt, check_count, merged
from masktrail.follow.shape_motion import ShapeMotionEngine
from masktrail.models.folder import find_trained, refuse_settings
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.models.shape_motion import ShapeMotion
from masktrail.runtime import Runtime, open_runtime
from masktrail.video.feeding import next_picture


class FollowSession:
    """Takes one video's frames in turn. Its memory does not grow with their number.

    The latest frame stays open to `prompt` and `drop`, and is remembered only when the next one comes.
    `model` is a SAM 2.1 checkpoint, which `preset` is for, or a shape-and-motion model, which `settings` are.
    """

    def __init__(
        self,
        *,
        preset: str = DEFAULT_PRESET,
        model: str | Path | Sam2 | ShapeMotion = DEFAULT_MODEL,
        settings: Changes | None = None,
        device: str | Runtime = "auto",
    ) -> None:
        effort = preset_named(preset)
        name = str(model) if isinstance(model, str | Path) else type(model).__name__
        self.choices = {"preset": preset, "model": name, "settings": dict(settings) if settings else None}
        self.runtime = runtime = (
            open_runtime(device, model=model) if isinstance(model, str | Path) else model.runtime
        )
        if isinstance(model, str | Path) and (trained := find_trained(model, "shape-motion")):
            model = ShapeMotion.open(trained, runtime, settings)
        else:
            refuse_settings(name, settings)
        self.engine: Engine
        if isinstance(model, ShapeMotion):
            self.engine = ShapeMotionEngine(model, lambda: Sam2(model.outliner, runtime), effort)
        else:
            self.engine = FocusEngine(
                Sam2(model, runtime) if isinstance(model, str | Path) else model, effort
            )
        self.reset()

    def reset(self) -> None:
        """Forget all objects and frames, and keep the model for another video."""
        self.engine.reset()
        self._labels: dict[int, str] = {}
        self._picture: Picture | None = None
        self._prompts: dict[int, Prompt] = {}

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
        self._picture, self._prompts = picture, {}
        self.engine.step(picture, self._gathered(prompts), taken)
        return self._frame(picture)

    def prompt(self, *prompts: Prompt) -> Frame:
        """Add or correct objects in the latest frame, and give that frame again. Clicks in a frame add up."""
        picture = self._latest()
        self.engine.prompt(self._gathered(self._checked(prompts, picture)))
        return self._frame(picture)

    def drop(self, id: int) -> Frame:
        """Stop following an object, and give the latest frame without it."""
        if id not in self._labels:
            raise MasktrailError(f"object {id} is not being followed")
        del self._labels[id]
        self._prompts.pop(id, None)
        self.engine.drop(id)
        return self._frame(self._latest())

    def recall(
        self, picture: Picture, known: Iterable[Instance], prompted: Collection[int], gap: bool
    ) -> None:
        """Take in a frame whose masks are `known` from a stored run. A `gap` is frames left out before."""
        masked = [item for item in known if item.mask]
        self._picture, self._prompts = picture, {}
        self._labels |= {item.id: item.label for item in masked}
        self.engine.recall(picture, masked, prompted, gap)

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
        check_count(len({*self._labels, *(prompt.id for prompt in prompts)}), self.engine.most_objects)
        return prompts

    def _gathered(self, prompts: list[Prompt]) -> list[Prompt]:
        """Each prompt together with those before it for its object in this frame."""
        for prompt in prompts:
            id_ = prompt.id
            self._labels[id_] = prompt.label or self._labels.get(id_, DEFAULT_LABEL)
            self._prompts[id_] = self._prompts[id_].followed_by(prompt) if id_ in self._prompts else prompt
        return [self._prompts[prompt.id] for prompt in prompts]

    def _frame(self, picture: Picture) -> Frame:
        instances = tuple(
            Instance(
                id_, item.mask.box, item.mask, self._labels[id_], round(item.score, 3), False, not item.given
            )
            for id_, item in sorted(self.engine.outlines().items())
            if item.mask.area
        )
        return Frame(picture.index, instances, picture.size, picture.time, picture.name)

    def _latest(self) -> Picture:
        if self._picture is None:
            raise MasktrailError("there is no frame yet: give the first prompts to step")
        return self._picture
