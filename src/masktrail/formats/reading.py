"""Reading clips from any format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip, MasktrailError
from masktrail.formats.context import Context
from masktrail.formats.files import lines, stem
from masktrail.formats.footage import media_for, with_media
from masktrail.formats.recognise import locate
from masktrail.formats.registry import FORMATS, READABLE, chosen
from masktrail.formats.stills import as_stills
from masktrail.video import image_files

_SAME_READER = {"youtube-vis-results": "youtube-vis", "coco-results": "coco", "yolo-boxes": "yolo"}


def read(
    source: str | Path,
    format: str | None = None,
    *,
    like: Sequence[Clip] | None = None,
    media: str | Path | None = None,
) -> list[Clip]:
    """The labels in a file or folder: a clip for each video, or for each image of a set of stills.

    `format` is needed only where the layout is ambiguous. `like` is the ground truth, which gives names,
    sizes and classes to results that hold only ids. `media` is the video, image folder or folder of either
    that the labels describe.
    """
    return recognise_and_read(source, format, like, media)[1]


def recognise_and_read(
    source: str | Path, format: str | None, like: Sequence[Clip] | None, media: str | Path | None
) -> tuple[str, list[Clip]]:
    """As `read`, with the name of the format."""
    context = Context(like or (), Path(media) if media else None)
    format, clips = read_clips(Path(source), format, context)
    if like and all(clip.still for clip in like):
        clips = _stills_like(clips, {clip.name for clip in like})
    clips = _named_apart(_given_media(clips, context.media) if context.media else clips)
    return format, _numbered_like(clips, like) if like else clips


def read_clips(path: Path, format: str | None, context: Context) -> tuple[str, list[Clip]]:
    """A source's format, and its clips as that format's reader gives them."""
    for needed in path, context.media:
        if needed and not needed.exists():
            raise MasktrailError(f"{needed} does not exist")
    if format:
        format = chosen(format, READABLE)
        format = _SAME_READER.get(format, format)
    found = locate(path, format, context)
    if not found and path.suffix == ".txt" and path.is_file() and not any(lines(path)):
        if not context.like:
            raise MasktrailError(f"{path} is empty")
        found = [("mot", path)]
    if len(kinds := sorted({kind for kind, _ in found})) > 1:
        raise MasktrailError(f"{path} holds {' and '.join(kinds)} labels; choose with --from")
    clips = [clip for kind, place in found for clip in FORMATS[kind].module.read(place, context)]
    if not clips:
        advice = "" if format else "; name the format with --from"
        raise MasktrailError(f"{path} holds no {format or 'recognised'} labels{advice}")
    return kinds[0], clips


def _numbered_like(clips: list[Clip], like: Sequence[Clip]) -> list[Clip]:
    """Clips take the ids that the ground truth has for them and for the classes."""
    by_name = {clips[0].name: like[0]} if len(clips) == len(like) == 1 else {clip.name: clip for clip in like}
    return [
        replace(clip, number=truth.number, categories=truth.categories or clip.categories)
        if (truth := by_name.get(clip.name))
        else clip
        for clip in clips
    ]


def _stills_like(clips: list[Clip], names: set[str]) -> list[Clip]:
    """A run over a folder of stills answers to each of them."""
    clip, *others = clips
    if others or clip.still or not any(frame.name and stem(frame) in names for frame in clip.frames):
        return clips
    return as_stills(clip)


def _given_media(clips: list[Clip], media: Path) -> list[Clip]:
    by_stem = {image.stem: image for image in image_files(media)} if media.is_dir() else {}
    result = []
    for clip in clips:
        own = by_stem.get(Path(clip.name).name) if clip.still and by_stem else media_for(clip.name, media)
        if own is None or (own == media and len(clips) > 1):
            if clip.media is None or clip.media == media:
                raise MasktrailError(f"{media} has no footage named {clip.name}, which {clip.origin} labels")
            own = clip.media
        result.append(with_media(clip, own))
    return result


def _named_apart(clips: list[Clip]) -> list[Clip]:
    """Clips that share a name are told apart by their split or their folder."""
    uses = Counter(clip.name for clip in clips)
    return [
        replace(clip, name=f"{clip.split or clip.origin.parent.name}/{clip.name}")
        if uses[clip.name] > 1
        else clip
        for clip in clips
    ]
