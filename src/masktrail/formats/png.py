"""The PNG files that masktrail writes, and the notes that it keeps in them."""

from collections.abc import Collection
from pathlib import Path

from PIL import Image, PngImagePlugin

_MODEL_LABELLED = "model-labelled"


def save_png(image: Image.Image, path: Path, model_labelled: Collection[int] = ()) -> None:
    """`model_labelled` is the palette indices of the masks that a model drew."""
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", "masktrail")
    if model_labelled:
        notes.add_text(_MODEL_LABELLED, ",".join(map(str, model_labelled)))
    image.save(path, "PNG", pnginfo=notes, compress_level=3)


def model_labelled_ids(image: Image.Image) -> set[int]:
    return {int(index) for index in image.info.get(_MODEL_LABELLED, "").split(",") if index}


def is_signed(path: Path) -> bool:
    """Whether `save_png` wrote this file."""
    if path.suffix != ".png" or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"tEXtSoftware\0masktrail" in file.read(128)
