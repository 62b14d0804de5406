"""Pairing a video with a run, new or old."""

from itertools import count
from pathlib import Path

from masktrail.core import Frame, MasktrailError
from masktrail.formats.footage import first_inside
from masktrail.formats.staging import staged
from masktrail.store import RUN_FILE, EditableRun, Run
from masktrail.video import Video, image_files, open_video
from masktrail.video.images import ImageSequence


def start_run(source: str | Path | None, folder: Path, stills: bool) -> None:
    """Make an empty run in `folder`, once the video is known to open."""
    if source is None:
        raise MasktrailError(f"{folder} holds no run; name a video to start one")
    video = _open(source, stills)
    with staged(folder / RUN_FILE) as new:
        settings = {"stills": stills, "complete": True, "complete regions": {}, **_naming(video)}
        Run.create(new, settings).close()


def video_of(run: EditableRun, source: str | Path | None, stills: bool) -> Video:
    """The video that a run describes, from `source` or else from where it last was. Another is refused."""
    settings, frames = run.settings, run.outline_of_frames()
    media = Path(settings["media"]) if settings.get("media") else None
    media = media if media and media.exists() else None
    if not (source := source or media):
        raise MasktrailError(f"the video of {run.path.parent} is not at hand; name it")
    if not frames:
        stills = stills or bool(settings.get("stills") and Path(source).resolve() == media)
        video = _open(source, stills)
        run.update({"stills": stills, **_naming(video)})
        return video
    stills = bool(settings.get("stills"))
    video = _stills(Path(source), frames) if stills and Path(source).is_dir() else _open(source, stills)
    reason = None if stills else _misfit(frames, video)
    job_bytes = settings.get("job", {}).get("video", {}).get("bytes")
    known = _sizes(media) if media else [job_bytes] if job_bytes and Path(source).is_file() else []
    if reason or (known and known != _sizes(Path(source))):
        reason = reason or f"it was made from {settings['media']}"
        raise MasktrailError(f"{run.path.parent} is not a run of {source}: {reason}")
    if media is None:
        run.update({"media": _naming(video)["media"]})
    return video


def _misfit(frames: list[Frame], video: Video) -> str | None:
    assert video.path and video.length
    if frames[-1].index >= video.length:
        return f"it has frame {frames[-1].index}, and the video only {video.length} frames"
    if (size := frames[0].size) and size != video.size:
        return f"its frames are {size[1]}x{size[0]} pixels, not {video.size[1]}x{video.size[0]}"
    files = image_files(video.path) if video.path.is_dir() else []
    places: dict[str | None, int] = {file.name: index for index, file in enumerate(files)}
    if moved := next((item for item in frames if places.get(item.name, item.index) != item.index), None):
        return f"{moved.name} was frame {moved.index}, and images have been added or removed since"
    return None


def _open(source: str | Path, stills: bool) -> Video:
    # Opening a camera or a stream would already take it from others.
    path = Path(source)
    if "://" in str(source) or (
        not (path.is_file() or path.is_dir()) and (path.exists() or str(source).isdigit())
    ):
        raise MasktrailError("a camera or a stream cannot be edited; record it to a file first")
    return open_video(source, stills=stills)


def _naming(video: Video) -> dict[str, str]:
    assert video.path
    return {"name": video.name, "media": str(video.path.resolve())}


def _sizes(footage: Path) -> list[int]:
    """The bytes of a file, or of a folder's first images, which are the same for a copy."""
    return [file.stat().st_size for file in (image_files(footage)[:3] if footage.is_dir() else [footage])]


def _stills(folder: Path, frames: list[Frame]) -> Video:
    """A run numbers the stills that it has in its own way. The folder's others fill the numbers left free."""
    placed = {}
    for frame in frames:
        if not (file := first_inside([folder], frame.name or "")):
            raise MasktrailError(f"the run labels {frame.name}, which {folder} does not have")
        placed[frame.index] = file
    used = set(placed.values())
    free = (index for index in count() if index not in placed)
    placed |= dict(zip(free, (file for file in image_files(folder) if file not in used), strict=False))
    # The number of an image that has gone must not pass to the next.
    files = [placed.get(index, folder / f"frame {index}") for index in range(max(placed) + 1)]
    return ImageSequence(folder.absolute(), str(folder), files, stills=True)
