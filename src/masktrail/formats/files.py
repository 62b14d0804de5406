"""What readers and writers share about files: listing, naming, and errors that name the place."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from masktrail.core import Frame, MasktrailError, MasktrailWarning

_ANONYMOUS = {
    "gt",
    "det",
    "masks",
    "annotations",
    "groundtruth",
    "groundtruth_rect",
    "tracks",
    "mot",
    "mots",
    "cvat",
}
_ANONYMOUS |= {"labelme", "coco", "images"}
_NOT_LABELS = re.compile(r"(classes|labels|readme.*|licen[cs]e|notes|seqmap.*)\.txt", re.I)


def warn(message: str) -> None:
    warnings.warn(message, MasktrailWarning, stacklevel=2)


@contextmanager
def at(path: Path, place: str = "") -> Iterator[None]:
    """Turn the exceptions that malformed content causes into one line that names the file and the place."""
    where = f"{path}, {place}" if place else str(path)
    try:
        yield
    except KeyError as error:
        raise MasktrailError(f"{where}: {error} is missing") from error
    except UnicodeDecodeError as error:
        raise MasktrailError(f"{where}: not UTF-8 text; save it as UTF-8") from error
    except (ValueError, OverflowError, RecursionError) as error:
        raise MasktrailError(f"{where}: {error}") from error
    except (TypeError, AttributeError, IndexError) as error:
        raise MasktrailError(f"{where}: a value has the wrong form ({error})") from error


def lines(path: Path) -> Iterator[tuple[str, str]]:
    """The place and the stripped text of each line that is not blank."""
    with at(path), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if text := line.strip():
                yield f"line {number}", text


def load_json(path: Path) -> Any:
    with at(path):
        return json.loads(path.read_bytes())


def save_json(content: object, path: Path) -> None:
    # ASCII escapes, because the field's loaders open these files in the system's own encoding.
    path.write_text(json.dumps(content), encoding="ascii")


def natural(name: str) -> list[Any]:
    """A sort key by which frame 2 comes before frame 10."""
    return [int(part) if odd % 2 else part.casefold() for odd, part in enumerate(re.split(r"(\d+)", name))]


def entries(folder: Path) -> list[Path]:
    """What a folder holds in natural order, without the hidden things that file managers leave."""
    found = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(found, key=lambda path: natural(path.name))


def files(folder: Path, *suffixes: str) -> list[Path]:
    return [path for path in entries(folder) if path.suffix.lower() in suffixes and path.is_file()]


def label_files(folder: Path, *suffixes: str) -> list[Path]:
    """As `files`, without the notes and lists that lie among labels."""
    return [path for path in files(folder, *suffixes) if not _NOT_LABELS.fullmatch(path.name)]


def folders(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_dir()]


def sequence_name(path: Path) -> str:
    """What a file or folder is the labels of: `MOT17-02` for `MOT17-02/gt/gt.txt`."""
    path = path.resolve()
    names = [path.name if path.is_dir() else path.stem, *(parent.name for parent in path.parents)]
    return next(name for name in names if name.lower() not in _ANONYMOUS) or names[0]


def posix(name: str) -> PurePosixPath:
    """A path found inside a file, which Windows may have written."""
    return PurePosixPath(name.replace("\\", "/"))


def safe_name(text: str) -> str:
    """A user's text as one file name that stays in its folder on every system."""
    name = re.sub(
        r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$', "_", text.encode(errors="replace")[:200].decode(errors="ignore")
    )
    return f"_{name}" if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)?", name.split(".")[0], re.I) else name


def distinct(names: Iterable[str]) -> list[str]:
    """Safe file names, numbered where two would be the same file."""
    namer = Namer()
    return [namer(name) for name in names]


class Namer:
    """Gives out safe file names, each only once, behind a `prefix`."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._used: set[str] = set()
        self._repeats: dict[str, int] = {}

    def __call__(self, text: str) -> str:
        name = first = safe_name(text)
        while name.casefold() in self._used:
            self._repeats[first] = self._repeats.get(first, 1) + 1
            name = f"{first}-{self._repeats[first]}"
        if name != first:
            warn(f"two outputs would be named {first}; one is named {name}")
        self._used.add(name.casefold())
        return self._prefix + name


def stem(frame: Frame) -> str:
    """The image's own stem, else five digits."""
    return posix(frame.name).stem if frame.name else f"{frame.index:05d}"
