"""Finding the images or video that labels describe, and placing labelled files in it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, tee
from pathlib import Path

from masktrail.core import Clip, Frame, MasktrailError, Picture, Replay, Size
from masktrail.formats.files import files, posix
from masktrail.formats.limits import MOST_FRAMES
from masktrail.video import image_files, open_video, read_image
from masktrail.video.images import is_still_image
from masktrail.video.opening import VIDEO_SUFFIXES
from masktrail.video.video import DEFAULT_FPS


def image_size(image: Path) -> Size:
    return open_video(image).size


def video_beside(labels: Path) -> Path | None:
    """The video with the same stem or, for labels with a name such as `gt.txt`, the only one there."""
    found = (labels.with_suffix(suffix) for each in VIDEO_SUFFIXES for suffix in (each, each.upper()))
    if labels.stem.lower() in ("gt", "masks", "annotations", "groundtruth"):
        videos = files(labels.parent, *VIDEO_SUFFIXES)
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
    frames = image_files(media) if media and media.is_dir() else []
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


def first_inside(folders: Iterable[Path], name: str) -> Path | None:
    """The image or folder that a label file calls `name`, in the first of `folders` that has it.

    A name that leads out of the folder counts only by its last part, so labels cannot point at other files.
    """
    path = posix(name)
    names = [path.name] if path.is_absolute() or ".." in path.parts else [str(path), path.name]
    found = (folder / name for folder in folders for name in names if name not in ("", ".", ".."))
    return next((each for each in found if each.exists()), None)


def image_finder(clip: Clip) -> Callable[[Frame], Path] | None:
    """Gives the image file of a frame, by name or else by index. None unless the footage is images."""
    media = clip.media
    if media is None or not (media.is_dir() or is_still_image(media)):
        return None
    images = image_files(media) if media.is_dir() else [media]
    by_name = {image.name: image for image in images}

    def find(frame: Frame) -> Path:
        named = by_name.get(posix(frame.name or "").name)
        if named is None and frame.index >= len(images):
            raise _past_the_end(clip, frame)
        if named is None and _pattern(posix(frame.name or "").name) == _pattern(images[frame.index].name):
            # The image in its place is of the same series, so it is another frame that has moved up.
            raise MasktrailError(f"{clip.origin} labels {frame.name}, which {media} does not have")
        return named or images[frame.index]

    return find


def with_media(clip: Clip, media: Path) -> Clip:
    """The clip with the sizes and image names of its footage, which must agree with the labels."""
    clip = replace(clip, media=media)
    find = image_finder(clip)
    video = None if find else open_video(media)

    def frames() -> Iterator[Frame]:
        for frame in clip.frames:
            if find:
                image = find(frame)
                name = frame.name if posix(frame.name or "").name == image.name else image.name
                yield replace(sized(clip, frame, image_size(image)), name=name)
            elif video and frame.index < (video.length or 0):
                yield sized(clip, frame, video.size)
            else:
                raise _past_the_end(clip, frame)

    return replace(clip, frames=Replay(frames))


def with_known_size(clip: Clip) -> Clip:
    """Labels that give no frame size take it from their footage, if they have any."""

    def frames() -> Iterator[Frame]:
        rest = iter(clip.frames)
        for first in islice(rest, 1):
            yield from (
                with_media(clip, clip.media).frames if clip.media and not first.size else chain([first], rest)
            )

    return replace(clip, frames=Replay(frames))


def with_pictures(clip: Clip) -> Iterator[tuple[Frame, Picture]]:
    """Each labelled frame beside its pixels."""
    if clip.media is None:
        raise MasktrailError(f"the frames of {clip.name} are needed: name the video or images with --video")
    if find := image_finder(clip):
        for frame in clip.frames:
            image = find(frame)
            picture = Picture(frame.index, frame.index / DEFAULT_FPS, read_image(image), image.name)
            yield sized(clip, frame, picture.size), picture
        return
    frames, ahead = tee(clip.frames)
    pictures = open_video(clip.media).pictures_at(frame.index for frame in ahead)
    for frame in frames:
        if (found := next(pictures, None)) is None:
            raise _past_the_end(clip, frame)
        yield sized(clip, frame, found.size), found


def known_size(clip: Clip, frame: Frame) -> Size:
    """The frame's size, for a format that cannot do without it."""
    if frame.size is None:
        raise MasktrailError(
            f"{clip.origin} does not give the frame size: name the video or images with --video"
        )
    return frame.size


def sized(clip: Clip, frame: Frame, size: Size) -> Frame:
    """The frame with the size of its footage, which its labels must fit."""
    if frame.size is not None and frame.size != size:
        raise MasktrailError(
            f"{clip.origin}, frame {frame.index}: the labels are for {frame.size[1]}x{frame.size[0]} pixels, "
            f"but {clip.media or 'the video'} is {size[1]}x{size[0]}"
        )
    return replace(frame, size=size)


def _pattern(name: str) -> str:
    return re.sub(r"\d", "0", name)


def _past_the_end(clip: Clip, frame: Frame) -> MasktrailError:
    return MasktrailError(f"{clip.origin} labels frame {frame.index}, which {clip.media} does not have")
