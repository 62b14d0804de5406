"""Writing clips in any format."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from masktrail.core import Clip, MasktrailError
from masktrail.formats import run
from masktrail.formats.files import distinct
from masktrail.formats.footage import with_known_size
from masktrail.formats.losses import Losses
from masktrail.formats.registry import FORMATS, WRITABLE, Format, Layout, chosen
from masktrail.formats.replacing import check_free, claim
from masktrail.formats.staging import staged

# In a run these keep the frame numbers of the image folder, whether or not its images are related.
_BY_FRAME = "jsonl", "davis", "overlay", "mot", "mots"


def write(clips: Clip | Iterable[Clip], format: str, path: str | Path, *, overwrite: bool = False) -> Path:
    """Write the clips to a file, a folder or a `.zip`, and return the path that holds them.

    The output appears only once it is whole. What the format cannot hold is named in a `MasktrailWarning`.
    """
    format = chosen(format, WRITABLE)
    losses = Losses(format, FORMATS[format].lacks)
    written = _write(
        [clips] if isinstance(clips, Clip) else list(clips), format, Path(path), overwrite, losses
    )
    losses.report_left_out()
    return written


def path_in_run(format: str, run_folder: str | Path) -> Path:
    """Where `write_into_run` puts a format."""
    return Path(run_folder) / FORMATS[chosen(format, WRITABLE)].usual_name


def write_into_run(clip: Clip, format: str, run_folder: str | Path) -> Path:
    """Add a format to a run's folder, in place of its earlier output. The run keeps what the format lacks."""
    format = chosen(format, WRITABLE)
    clips = [clip] if format in _BY_FRAME else run.parts(clip, Path(run_folder))
    return _write(clips, format, path_in_run(format, run_folder), True, Losses(format, FORMATS[format].lacks))


def _write(clips: list[Clip], name: str, path: Path, overwrite: bool, losses: Losses) -> Path:
    if not clips:
        raise MasktrailError("there are no labels to write")
    format, zipped = FORMATS[name], path.suffix.lower() == ".zip"
    if format.layout is Layout.FILE and path.is_dir():
        path = path / format.usual_name
    to_folder = format.layout is Layout.FOLDER or path.is_dir() or not (path.suffix or path.exists())
    if to_folder and not zipped and path.is_file():
        raise MasktrailError(f"{path} is a file, and {name} needs a folder")
    check_free(path, {source for clip in clips for source in (clip.origin, clip.media) if source}, overwrite)
    clips = [losses.fit(clip if name == "mot" else with_known_size(clip)) for clip in clips]
    with staged(path) as new:
        if zipped:
            _fill(new.with_name("content"), clips, format, losses)
            Path(shutil.make_archive(str(new), "zip", new.with_name("content"))).rename(new)
        elif to_folder:
            _fill(new, clips, format, losses)
            claim(new, path)
        elif len(clips) > 1 and name != "jsonl" and _needs_file_for_each(clips, format):
            raise MasktrailError(
                f"a {name} file holds one video, and there are {len(clips)}: name a folder, not {path}"
            )
        else:
            format.module.write(clips, new, losses)
    losses.report_changes()
    return path


def _fill(folder: Path, clips: Sequence[Clip], format: Format, losses: Losses) -> None:
    folder.mkdir()
    writer, usual = format.module, folder / format.usual_name
    if format.layout in (Layout.FOLDER, Layout.FILE_FOR_EACH_CLIP):
        writer.write(clips, folder, losses)
    elif format.layout is Layout.FILE_OR_FOLDER:
        writer.write(clips, usual, losses, with_images=True)
    elif _needs_file_for_each(clips, format):
        for clip, stem in zip(clips, distinct(clip.name for clip in clips), strict=True):
            writer.write([clip], folder / f"{stem}{usual.suffix}", losses)
    else:
        writer.write(clips, usual, losses)


def _needs_file_for_each(clips: Sequence[Clip], format: Format) -> bool:
    videos = not all(clip.still for clip in clips)
    return format.layout is Layout.FILE_FOR_EACH_CLIP or (
        format.layout is Layout.FILE_FOR_EACH_VIDEO and videos
    )
