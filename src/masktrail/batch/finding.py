"""From folders and patterns to videos."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.formats import path_in_run
from masktrail.store import RUN_FILE
from masktrail.video import image_files
from masktrail.video.opening import VIDEO_SUFFIXES, may_be_url

Sources = str | Path | Iterable[str | Path]


def find_videos(sources: Sources, output: Path) -> list[Path]:
    """The videos in files, folders and patterns, each once. Runs and the `output` folder are passed over."""
    found: dict[Path, Path] = {}
    for text in map(str, [sources] if isinstance(sources, str | Path) else sources):
        if os.path.lexists(text):
            videos = _videos_in(Path(text), output) if Path(text).is_dir() else [Path(text)]
        elif may_be_url(text):
            raise MasktrailError("a batch takes files, folders and patterns, and no URL")
        else:
            videos = _matching(text, output)
        if not videos:
            raise MasktrailError(f"{text} {'holds' if os.path.lexists(text) else 'matches'} no video")
        for video in videos:
            found.setdefault(video.resolve(), video)
    if not found:
        raise MasktrailError("no video was named")
    return list(found.values())


def _matching(pattern: str, output: Path) -> list[Path]:
    # Unlike Path.glob, this takes absolute patterns and leaves out hidden files.
    matches = map(Path, sorted(glob.glob(str(Path(pattern).expanduser()), recursive=True)))  # noqa: PTH207
    paths = [
        path for path in matches if not (_is_result(path, output) if path.is_dir() else _is_overlay(path))
    ]
    videos = [
        video
        for path in paths
        for video in (_videos_in(path, output) if path.is_dir() else filter(_is_video, [path]))
    ]
    return [video for video in videos if not video.is_dir()] or videos


def _videos_in(top: Path, output: Path) -> list[Path]:
    """The video files below `top` or, if there are none, the folders of frames.

    Images beside video files are photos, thumbnails or masks.
    """
    folders = list(_folders(top, output))
    files = [path for folder in folders for path in sorted(folder.iterdir()) if _is_video(path)]
    return files or [folder for folder in folders if image_files(folder)]


def _folders(top: Path, output: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    yield top
    above = (*above, top.resolve())  # A link may lead back up.
    for path in sorted(top.iterdir()):
        # The root of a memory card or disk has system folders that only their owner may read.
        is_open = path.is_dir() and not path.name.startswith((".", "$")) and os.access(path, os.R_OK)
        if is_open and path.resolve() not in above and not _is_result(path, output):
            yield from _folders(path, output, above)


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".") and not path.is_dir()


def _is_overlay(path: Path) -> bool:
    return path == path_in_run("overlay", path.parent) and (path.parent / RUN_FILE).exists()


def _is_result(folder: Path, output: Path) -> bool:
    """Whether the folder is the `output`, a run or a run's masks, which hold no footage."""
    return (
        folder.resolve() == output.resolve()
        or ((folder.parent if folder.name == "masks" else folder) / RUN_FILE).exists()
    )
