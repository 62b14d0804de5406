"""Images, and folders of them read as a video."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from masktrail.core import MasktrailError, MasktrailWarning, Picture, Size, Span
from masktrail.video.display import Orientation
from masktrail.video.video import DEFAULT_FPS, EVERY_FRAME, Video, check_size

register_heif_opener()

_SUFFIX = re.compile(r"\.(jpe?g|jpe|jfif|jp2|a?png|bmp|gif|tiff?|webp|avif|hei[cf]|p[bgpn]m|tga)", re.I)

_EXIF_ORIENTATIONS = {
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, flip_x=True),
    7: Orientation(transpose=True, flip_x=True, flip_y=True),
    8: Orientation(transpose=True, flip_y=True),
}


def image_files(folder: str | Path) -> list[Path]:
    """The images directly in `folder`, hidden ones left out, with `2.jpg` before `10.jpg`."""
    visible = (path for path in Path(folder).iterdir() if not path.name.startswith("."))
    images = (path for path in visible if _SUFFIX.fullmatch(path.suffix) and not path.is_dir())
    return sorted(images, key=_natural_order)


def read_image(path: str | Path) -> NDArray[np.uint8]:
    """An image as a viewer shows it: upright uint8 RGB (height, width, 3), black where it is transparent."""
    with _opened(Path(path)) as image:
        return _orientation(image).apply(_rgb(image))


def is_still_image(path: Path) -> bool:
    """Whether the name is that of an image, and the file is not an animation."""
    if not _SUFFIX.fullmatch(path.suffix):
        return False
    with _opened(path) as image:
        # The further pictures in a JPEG, HEIC or TIFF are previews, depth maps or pages.
        return image.format in ("MPO", "HEIF", "TIFF") or not getattr(image, "is_animated", False)


class ImageSequence(Video):
    """One frame for each of `files`. Only their headers are read on opening.

    `stills` are unrelated: they may differ in size, and one that cannot be read is left out with a warning.
    """

    length: int

    def __init__(self, path: Path, source: str, files: list[Path], stills: bool) -> None:
        self.name = path.resolve().name if path.is_dir() else path.stem
        self.path, self.source, self._files, self._stills = path, source, files, stills
        self.fps, self.length = DEFAULT_FPS, len(files)
        self.size = _first_size(files if stills else files[:1])
        for file in () if stills else files[1:]:
            size = _shown_size(file)
            if size != self.size:
                raise MasktrailError(
                    f"{file} is {size[1]}x{size[0]} pixels, but {files[0].name} is "
                    f"{self.size[1]}x{self.size[0]}: the frames of a video have one size"
                )

    def pictures(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        for index in span.indices(self.length):
            if picture := self._read(index):
                yield picture
            elif not self._stills:
                return

    def pictures_backwards(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        return filter(None, map(self._read, reversed(span.indices(self.length))))

    def _read(self, index: int) -> Picture | None:
        file = self._files[index]
        try:
            return Picture(index, self.time(index), read_image(file), file.name)
        except MasktrailError as error:
            if self._stills and self.length > 1:
                warnings.warn(f"{error}; it is left out", MasktrailWarning, stacklevel=1)
            elif index == 0:
                raise
            else:
                self._break_off(index, str(error))
            return None


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            check_size((image.height, image.width), path)
            yield image
    except UnidentifiedImageError:
        raise MasktrailError(f"{path} is not an image of a kind that can be read") from None
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise MasktrailError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _orientation(image: Image.Image) -> Orientation:
    if image.format == "TIFF":  # Pillow turns these itself.
        return Orientation()
    # The base class reads the header alone, where PNG's own method would decode the whole image.
    return _EXIF_ORIENTATIONS.get(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1), Orientation())


def _shown_size(path: Path) -> Size:
    with _opened(path) as image:
        return _orientation(image).size((image.height, image.width))


def _first_size(files: list[Path]) -> Size:
    """The size of the first of `files` that is an image."""
    for file in files:
        with suppress(MasktrailError):
            return _shown_size(file)
    return _shown_size(files[0])


def _rgb(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode[0] in "IF":  # Pillow's own conversion would clip deep grey at 255.
        white = 1 if image.mode == "F" else 65535
        grey = np.nan_to_num(np.asarray(image, np.float32)) * (255 / white)
        image = Image.fromarray(grey.clip(0, 255).round().astype(np.uint8))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))
