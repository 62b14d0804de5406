"""A run folder for each video, which it keeps from one batch to the next."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from masktrail.batch.table import TABLE_FILE
from masktrail.core import MasktrailError
from masktrail.formats.files import Namer
from masktrail.store import RUN_FILE, Run


def name_of(video: Path) -> str:
    return video.resolve().name if video.is_dir() else video.stem


def folder_of(video: Path) -> Path:
    return Path(os.path.abspath(video)).parent  # noqa: PTH100, as links keep the names that the user knows


def long_name(video: Path, videos: Sequence[Path]) -> Path:
    """The video's name, behind the folders that it does not share with all `videos` of that name."""
    return folder_of(video).relative_to(os.path.commonpath(list(map(folder_of, videos)))) / name_of(video)


def namesakes(videos: Sequence[Path]) -> list[list[Path]]:
    """For each video, all that have its name, itself included."""
    groups: dict[str, list[Path]] = {}
    for video in videos:
        groups.setdefault(name_of(video).casefold(), []).append(video)
    return [groups[name_of(video).casefold()] for video in videos]


def run_folders(videos: Sequence[Path], output: Path) -> list[Path]:
    """The run that a video has in `output` already, or else a new folder named after it."""
    runs = sorted(file.parent for file in output.glob(f"*/{RUN_FILE}"))
    by_media, of_moved = _earlier(runs)
    alike = Counter(map(_likeness, videos))
    namer, folders = Namer(), []
    with warnings.catch_warnings(action="ignore"):  # The table shows which video got which name.
        for name in TABLE_FILE, *(run.name for run in runs):
            namer(name)
        for video, group in zip(videos, namesakes(videos), strict=True):
            moved = of_moved.get(_likeness(video), []) if alike[_likeness(video)] == 1 else []
            folder = by_media.get(video.resolve()) or (moved[0] if len(moved) == 1 else None)
            folders.append(folder or output / namer("-".join(long_name(video, group).parts)))
    return folders


def size_of(video: Path) -> int | None:
    return video.stat().st_size if video.is_file() else None


def _likeness(video: Path) -> tuple[str, int | None]:
    return name_of(video), size_of(video)


def _earlier(runs: Sequence[Path]) -> tuple[dict[Path, Path], dict[tuple[str, int | None], list[Path]]]:
    """The runs by their video's path and, where a file is no longer there, by its name and size."""
    by_media, of_moved = {}, dict[tuple[str, int | None], list[Path]]()
    for folder in runs:
        with suppress(MasktrailError, KeyError, TypeError), Run.open(folder) as run:
            settings = run.settings
            media, footage = Path(settings["media"]), settings["job"]["video"]
            by_media[media] = folder
            if footage["bytes"] and not media.exists():
                of_moved.setdefault((footage["name"], footage["bytes"]), []).append(folder)
    return by_media, of_moved
