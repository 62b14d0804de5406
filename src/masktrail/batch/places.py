"""A run folder for each video, which it keeps from one batch to the next."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from masktrail.batch.table import TABLE_FILE
from masktrail.core import MasktrailError
from masktrail.formats.files import Namer
from masktrail.results.recorder import bytes_of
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


@dataclass(frozen=True)
class _Earlier:
    """A run in the output folder, and the path, name and size of its video."""

    folder: Path
    media: Path
    likeness: tuple[str, int | None]


def run_folders(videos: Sequence[Path], output: Path, overwrite: bool) -> list[Path]:
    """The run that a video has in `output` already, or else a new folder named after it."""
    runs = sorted(file.parent for file in output.glob(f"*/{RUN_FILE}"))
    earlier, alike = list(_read(runs)), Counter(map(_likeness, videos))
    namer, folders = Namer(), list[Path]()
    with warnings.catch_warnings(action="ignore"):  # The table shows which video got which name.
        for name in TABLE_FILE, *(run.name for run in runs):
            namer(name)
        for video, group in zip(videos, namesakes(videos), strict=True):
            own = _own(video, earlier, alike[_likeness(video)] == 1, overwrite)
            if own is None or own in folders:
                own = output / namer("-".join(long_name(video, group).parts))
            folders.append(own)
    return folders


def _own(video: Path, earlier: Sequence[_Earlier], is_unique: bool, overwrite: bool) -> Path | None:
    path, likeness = video.resolve(), _likeness(video)
    at_path = [run for run in earlier if run.media == path]
    # The next memory card has other flights at the same paths, which their size tells apart.
    same = [run for run in at_path if run.likeness[1] == likeness[1]]
    moved = [run for run in earlier if likeness[1] and run.likeness == likeness and not run.media.exists()]
    found = same or (moved if is_unique and len(moved) == 1 else at_path if overwrite else [])
    return found[0].folder if found else None


def _likeness(video: Path) -> tuple[str, int | None]:
    return name_of(video), bytes_of(video)


def _read(runs: Sequence[Path]) -> Iterator[_Earlier]:
    for folder in runs:
        with suppress(MasktrailError, KeyError, TypeError), Run.open(folder) as run:
            settings = run.settings
            footage = settings["job"]["video"]
            yield _Earlier(folder, Path(settings["media"]), (footage["name"], footage["bytes"]))
