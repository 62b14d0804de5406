"""Writing clips in any format."""

from collections.abc import Iterable
from pathlib import Path

from masktrail.core import Clip, MasktrailError
from masktrail.formats.files import distinct
from masktrail.formats.losses import Losses
from masktrail.formats.registry import FORMATS, WRITABLE, chosen
from masktrail.formats.staging import check_replaceable, staged


def write(clips: Clip | Iterable[Clip], format: str, path: str | Path, *, overwrite: bool = False) -> Path:
    """Write the clips, and return the file or folder that holds them.

    It appears only once it is whole. Whatever the format cannot hold is named in a `MasktrailWarning`.
    """
    format = chosen(format, WRITABLE)
    losses = Losses(format)
    fitted = [losses.fit(clip) for clip in ([clips] if isinstance(clips, Clip) else clips)]
    written = _write(fitted, format, Path(path), overwrite)
    losses.report()
    return written


def path_in_run(format: str, run_folder: str | Path) -> Path:
    """Where `write_into_run` puts a format."""
    return Path(run_folder) / str(FORMATS[chosen(format, WRITABLE)].in_run)


def write_into_run(clip: Clip, format: str, run_folder: str | Path) -> Path:
    """Add a format to a run's folder, in place of its earlier output. The run keeps what the format cannot."""
    format, path = chosen(format, WRITABLE), path_in_run(format, run_folder)
    if format != "jsonl":
        return _write([Losses(format).fit(clip)], format, path, overwrite=True)
    with staged(path) as file:
        FORMATS[format].module.write([clip], file, plain=True)
    return path


def _write(clips: list[Clip], name: str, path: Path, overwrite: bool) -> Path:
    if not clips:
        raise MasktrailError("there are no labels to write")
    format = FORMATS[name]
    usual = Path(str(format.in_run))
    to_folder = path.is_dir() or not (path.suffix or path.exists())
    file_for_each = to_folder and bool(usual.suffix and format.files)
    if usual.suffix and not format.files and path.is_dir():
        path = path / usual
    writer = format.module
    if not (file_for_each or hasattr(writer, "write")) and len(clips) > 1:
        raise MasktrailError(
            f"a {name} file holds one video, and there are {len(clips)}: name a folder, not {path}"
        )
    inputs = {source for clip in clips for source in (clip.origin, clip.media) if source}
    check_replaceable(path, format.files, inputs, overwrite)
    with staged(path) as new:
        parts = [(clips, new)]
        if file_for_each:
            new.mkdir()
            names = distinct(clip.name for clip in clips)
            parts = [([clip], new / f"{stem}{usual.suffix}") for clip, stem in zip(clips, names, strict=True)]
        for part, target in parts:
            if hasattr(writer, "write"):
                writer.write(part, target)
            else:
                writer.write_clip(part[0], target)
    return path
