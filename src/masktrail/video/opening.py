"""From what the user typed to the right kind of video."""

import os
import re
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.video.file import VideoFile
from masktrail.video.images import ImageSequence, image_files, is_still_image
from masktrail.video.live import LiveVideo, open_camera, open_stream
from masktrail.video.video import Video

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv"),
    *(".flv", ".3gp", ".mxf", ".ogv", ".h264", ".h265", ".hevc"),
)
"""What counts as a video where one is looked for. A file that is named may have any suffix."""


def open_video(source: str | Path | int, *, stills: bool = False) -> Video:
    """Open a video file, a folder of images, one image, a camera index or a stream URL.

    With `stills`, the images of a folder may differ in size, and `size` is that of the first. One that
    cannot be read is left out with a warning.
    """
    if isinstance(source, int):
        return open_camera(source)
    text = str(source)
    if not text:
        raise MasktrailError("no video was named")
    # A file on disk wins over any other reading of its name. Unlike Path.exists, this takes long URLs.
    if not os.path.lexists(text):
        if re.fullmatch(r"[0-9]+", text):
            return open_camera(int(text))
        # One slash is enough, because a URL that has been through Path has lost the other.
        if url := re.match(r"([A-Za-z][A-Za-z0-9+]+)://?(.*)", text.strip(), re.DOTALL):
            return open_stream(url[1].lower(), url[2])
        if may_be_url(text):
            raise MasktrailError("the video is neither a file nor a URL of the form scheme://host/path")
    try:
        return _open_path(Path(text).absolute(), text, stills)
    except OSError as error:
        raise MasktrailError(f"{text}: {error.strerror}") from None


def may_be_url(text: str) -> bool:
    """Whether the text may hold a password, and so is not to be repeated."""
    return bool(re.search(r":[^\\/].*@|://|^[A-Za-z][A-Za-z0-9+]+:/", text))


def _open_path(path: Path, source: str, stills: bool) -> Video:
    if path.is_dir():
        files = image_files(path)
        if not files:
            raise MasktrailError(f"{source} holds no images")
        return ImageSequence(path, source, files, stills)
    if path.is_fifo():
        return LiveVideo(f"file:{path}", path.stem, source, comes_back=False)
    if camera := re.fullmatch(r"/dev/video([0-9]+)", str(path.resolve())):
        return open_camera(int(camera[1]))
    if not path.stat().st_size:
        raise MasktrailError(f"{source} is empty")
    if is_still_image(path):
        return ImageSequence(path, source, [path], stills)
    return VideoFile(path, source)
