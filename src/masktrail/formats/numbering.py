"""The numbers by which formats name objects, classes, videos and images."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from masktrail.core import Clip
from masktrail.formats.fields import label_of
from masktrail.formats.limits import whole


def object_ids(own: Iterable[int | None]) -> Callable[[int | None], int]:
    """Turns one video's `own` ids into ours, which start at 1.

    If the source uses 0, every id goes up by one. Each call for a missing or negative id gives a new object.
    """
    used = {id_ for id_ in own if id_ is not None and id_ >= 0}
    shift = int(0 in used)
    fresh = count(max(used, default=0) + shift + 1)
    return lambda id_: next(fresh) if id_ is None or id_ < 0 else id_ + shift


def clip_numbers(clips: Sequence[Clip]) -> list[int]:
    """The source's ids for the clips if each has its own, else numbers from 1."""
    own = [clip.number for clip in clips if clip.number is not None]
    return own if len(set(own)) == len(clips) else list(range(1, len(clips) + 1))


def class_name(categories: Mapping[int, str], number: int) -> str:
    """A class's name. Where the source has no names at all, its number serves."""
    if categories and number not in categories:
        raise ValueError(f"class {number} is not one of the {len(categories)} named classes")
    return categories.get(number, f"class {number}")


def category_table(entries: Iterable[dict[str, Any]]) -> dict[int, str]:
    """From the `categories` of COCO and YouTube-VIS."""
    return {whole(entry["id"]): label_of(entry["name"]) for entry in entries}


class Categories:
    """Numbers for class names: the source's own, then new ones in the order in which names are met."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._numbers: dict[str, int] = {}
        self.names: dict[int, str] = {}
        # The clips of one file share their table.
        for table in {id(clip.categories): clip.categories for clip in clips}.values():
            for number, name in sorted(table.items()):
                if number not in self.names:
                    self.names[number] = name
                    self._numbers.setdefault(name, number)

    def number(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = max(self.names, default=0) + 1
            self.names[self._numbers[name]] = name
        return self._numbers[name]

    def entries(self) -> list[dict[str, Any]]:
        """As the `categories` of COCO and YouTube-VIS."""
        return [
            {"id": number, "name": name, "supercategory": ""} for number, name in sorted(self.names.items())
        ]
