"""Saving a data set's images beside its labels."""

import shutil
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from PIL import Image

from masktrail.core import Clip, Frame, Picture
from masktrail.formats.files import Namer, posix, stem
from masktrail.formats.footage import image_finder, with_pictures
from masktrail.formats.losses import Losses

_THREADS = 4


class Background:
    """A context manager that runs jobs on other threads, with only a few waiting at a time."""

    def __enter__(self) -> Self:
        self._pool = ThreadPoolExecutor(_THREADS)
        self._pending: deque[Future[object]] = deque()
        return self

    def run(self, job: Callable[..., object], *arguments: Any) -> None:
        self._pending.append(self._pool.submit(job, *arguments))
        if len(self._pending) > _THREADS:
            self._pending.popleft().result()

    def __exit__(self, error: type | None, *_: object) -> None:
        self._pool.shutdown()
        while self._pending and error is None:
            self._pending.popleft().result()


def named_images(
    clip: Clip, folder: Path | None, name_of: Namer, losses: Losses
) -> Iterator[tuple[Frame, str]]:
    """Each frame with its image's name, which `name_of` makes from the frame's stem.

    Given a `folder`, the images are put there: files are copied, and a video's frames become JPEGs.
    """
    if folder and clip.media is None:
        losses.note("the labels are written without their images, which --video would add", clip)
    if find := image_finder(clip):
        for frame in clip.frames:
            image = find(frame)
            name = name_of(image.stem) + image.suffix
            if folder:
                shutil.copyfile(image, _made_ready(folder / name))
            yield frame, name
    elif folder and clip.media:
        with Background() as background:
            for frame, picture in with_pictures(clip):
                name = f"{name_of(stem(frame))}.jpg"
                background.run(_save_jpeg, picture, _made_ready(folder / name))
                yield frame, name
    else:
        for frame in clip.frames:
            own_suffix = "" if clip.media else posix(frame.name or "").suffix
            yield frame, name_of(stem(frame)) + (own_suffix or ".jpg")


def _made_ready(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def _save_jpeg(picture: Picture, file: Path) -> None:
    Image.fromarray(picture.pixels).save(file, quality=95)
