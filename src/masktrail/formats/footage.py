"""Finding the images or video that labels describe, and placing labelled files in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip, Frame, MasktrailError, Picture, Replay, Size, Span
from masktrail.formats.files import IMAGE_SUFFIXES, files, posix
from masktrail.formats.limits import MOST_FRAMES
from masktrail.formats.mask_image import opened_image
from masktrail.video import Video, open_video

_VIDEO_SUFFIXES = ".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v"
_ORIENTATION = 0x0112


def images(folder: Path) -> list[Path]:
    """The frames of an image folder, in the order in which they are played."""
    return files(folder, *IMAGE_SUFFIXES)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def image_size(path: Path) -> Size:
    """The size after rotation, from the header alone."""
    with opened_image(path) as image:
        # Pillow decodes a whole PNG to look for EXIF data that is not in the header.
        turned = ("exif" in image.info or image.format == "TIFF") and image.getexif().get(_ORIENTATION, 1) > 4
        return (image.width, image.height) if turned else (image.height, image.width)


def video_beside(labels: Path) -> Path | None:
    """The video with the same stem or, for labels with a name such as `gt.txt`, the only one there."""
    found = (labels.with_suffix(suffix) for each in _VIDEO_SUFFIXES for suffix in (each, each.upper()))
    if labels.stem.lower() in ("gt", "masks", "annotations"):
        videos = files(labels.parent, *_VIDEO_SUFFIXES)
        return videos[0] if len(videos) == 1 else None
    return next((video for video in found if video.is_file()), None) if labels.name else None


def media_for(name: str, given: Path | None) -> Path | None:
    """The part of the user's footage that shows the sequence `name`."""
    if given is None or not given.is_dir():
        return given
    part = given / posix(name).name
    return part if part.is_dir() else video_beside(part.with_name(f"{part.name}.txt")) or given


def placed(labelled: Sequence[Path], media: Path | None) -> list[tuple[int, str, Path]]:
    """The frame index and image name for each file of a folder that has one file to a frame, in order."""
    frames = images(media) if media and media.is_dir() else []
    by_stem = {image.stem: index for index, image in enumerate(frames)}
    if all(path.stem in by_stem for path in labelled):
        return sorted((by_stem[path.stem], frames[by_stem[path.stem]].name, path) for path in labelled)
    numbered = [re.fullmatch(r"(.*?)(\d+)(\D*)", path.stem) for path in labelled]
    indices = [int(match[2]) for match in numbered if match]
    alike = len({(match[1], match[3]) for match in numbered if match}) == 1
    if not (alike and len(set(indices)) == len(labelled) and max(indices) <= MOST_FRAMES):
        indices = list(range(len(labelled)))
    return [
        (index, frames[index].name if index < len(frames) else path.name, path)
        for index, path in sorted(zip(indices, labelled, strict=True))
    ]


def with_media(clip: Clip, media: Path) -> Clip:
    """The clip with the sizes and image names of its footage, which must agree with the labels."""

    def frames() -> Iterator[Frame]:
        stills = images(media) if media.is_dir() else [media] if is_image(media) else []
        size = image_size(stills[0]) if stills else open_video(media).size
        for frame in clip.frames:
            if stills and frame.index >= len(stills):
                raise MasktrailError(
                    f"{clip.origin} labels frame {frame.index}, but {media} has {len(stills)}"
                )
            if frame.size not in (None, size):
                size = image_size(stills[frame.index]) if stills else size
                _check_size(clip, frame, size, media)
            yield replace(frame, size=size, name=stills[frame.index].name if stills else frame.name)

    return replace(clip, frames=Replay(frames), media=media)


def footage_of(clip: Clip, purpose: str) -> Video:
    """The clip's video, which `purpose` cannot do without."""
    if clip.media is None:
        raise MasktrailError(
            f"{purpose} needs the frames of {clip.name}: name the video or images with --video"
        )
    return open_video(clip.media, stills=True)


def with_pictures(clip: Clip, video: Video) -> Iterator[tuple[Frame, Picture]]:
    """Each labelled frame beside its pixels."""
    pictures = None
    for frame in clip.frames:
        pictures = pictures or iter(video.pictures(Span(frame.index)))
        picture = next((picture for picture in pictures if picture.index >= frame.index), None)
        if picture is None or picture.index != frame.index:
            raise MasktrailError(
                f"{clip.origin} labels frame {frame.index}, which {clip.media} does not have"
            )
        _check_size(clip, frame, picture.size, Path(video.source))
        yield replace(frame, size=picture.size), picture


def known_size(clip: Clip, frame: Frame) -> Size:
    """The frame's size, for a format that cannot do without it."""
    if frame.size is None:
        raise MasktrailError(
            f"{clip.origin} does not give the frame size: name the video or images with --video"
        )
    return frame.size


def _check_size(clip: Clip, frame: Frame, size: Size, media: Path) -> None:
    if frame.size is not None and frame.size != size:
        raise MasktrailError(
            f"{clip.origin}, frame {frame.index}: the labels are for {frame.size[1]}x{frame.size[0]} pixels, "
            f"but {media} is {size[1]}x{size[0]}"
        )
