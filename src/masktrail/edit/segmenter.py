"""The one SAM 2.1 that clicks and following share."""

from functools import cached_property
from pathlib import Path
from threading import RLock

from masktrail.core import Box, Mask, Picture
from masktrail.follow import FollowSession, Prompt
from masktrail.follow.presets import preset_named
from masktrail.follow.prompting import Prompter
from masktrail.models.sam2 import Sam2
from masktrail.runtime import open_runtime


class Segmenter:
    """Loads the model when it is first needed. Whoever uses a `session` holds the `lock` for each call."""

    def __init__(self, model: str | Path, preset: str, device: str) -> None:
        preset_named(preset)
        self._model, self._preset = model, preset
        self.device = device
        self.lock = RLock()
        self._prompter: Prompter | None = None

    @property
    def ready(self) -> bool:
        """Whether the model is loaded."""
        return self._prompter is not None

    def warm_up(self, picture: Picture) -> None:
        """Load the model and try a click, since a runtime is slow with each shape the first time."""
        self.mask(picture, Prompt(1, points=[(picture.size[1] // 2, picture.size[0] // 2)]))

    def prepare(self, picture: Picture) -> None:
        """Do ahead what any click in this picture will need, unless the model has other work."""
        if self.lock.acquire(blocking=False):
            try:
                self._prompter_for(picture).prepare()
            finally:
                self.lock.release()

    def mask(self, picture: Picture, prompt: Prompt) -> Mask | None:
        with self.lock:
            return self._prompter_for(picture).mask(prompt)

    def kept_in_sight(self, picture: Picture, prompt: Prompt, sight: Box) -> Prompt:
        with self.lock:
            return self._prompter_for(picture).kept_in_sight(prompt, sight)

    def session(self) -> FollowSession:
        with self.lock:
            return FollowSession(preset=self._preset, model=self._network)

    @cached_property
    def _network(self) -> Sam2:
        return Sam2(self._model, open_runtime(self.device, model=self._model))

    def _prompter_for(self, picture: Picture) -> Prompter:
        if self._prompter is None or self._prompter.picture.index != picture.index:
            self._prompter = Prompter(self._network, picture)
        return self._prompter
