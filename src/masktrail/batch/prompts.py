"""Which prompts belong to which video."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from masktrail.batch.places import folder_of, long_name, name_of
from masktrail.core import MasktrailError

_SUFFIXES = ".json", ".png", ".txt", ".csv", ".jsonl", ".xml", ".zip"


class PromptFinder:
    """Finds what is named after a video in `folder`, or else beside the video."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._listed = cache(_by_name)

    def find(self, video: Path, namesakes: Sequence[Path]) -> Path:
        home, name = self._folder or video.parent, name_of(video)
        places = [home / name]
        if self._folder:
            # Subfolders may repeat those of the videos. A bare name cannot choose among namesakes.
            parts, fewest = (*folder_of(video).parts[1:], name), long_name(video, namesakes)
            places = [
                home.joinpath(*parts[-count:]) for count in range(len(parts), len(fewest.parts) - 1, -1)
            ]
            home, name = home / fewest.parent, fewest.name
        for place in places:
            found = [path for path in self._listed(place.parent).get(place.name, ()) if path != video]
            if len(found) > 1:
                raise MasktrailError(f"both {found[0]} and {found[1]} could hold its prompts")
            if found:
                return found[0]
        raise MasktrailError(f"it has no prompts, such as {home / name}.json or .png; see --prompts")


def _by_name(folder: Path) -> dict[str, list[Path]]:
    entries: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.is_dir() or path.suffix.lower() in _SUFFIXES:
            entries.setdefault(path.name if path.is_dir() else path.stem, []).append(path)
    return entries
