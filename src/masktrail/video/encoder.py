"""H.264 in MP4, in the form that every browser plays."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from masktrail.core import MasktrailError, Picture, Size
from masktrail.video.video import DEFAULT_FPS

_TICK = Fraction(1, 90000)
_BT709 = 1
# The encoder shares its cores with the model. Deblocking is the one refinement that is worth its time.
_X264 = {"preset": "ultrafast", "crf": "25", "x264-params": "deblock=0,0:keyint=60"}
_THREADS = 2
# H.264's level 5.1, which is as far as hardware decoders and some browsers go.
_LONGEST_SIDE, _MOST_PIXELS = 4096, 4096 * 2176


class Encoder:
    """A context manager. The file appears at `path` only when the block ends without an error."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        # The name is fixed so that the next run replaces what a killed one has left.
        self._partial = self.path.absolute().with_name(f".{self.path.name}.partial")
        self._reformatter = VideoReformatter()
        self._first_time = 0.0
        self._pts: int | None = None
        self._duration = round(1 / (DEFAULT_FPS * _TICK))

    def __enter__(self) -> Self:
        with self._plain_errors():
            self._container = av.open(
                f"file:{self._partial}", "w", format="mp4", container_options={"movflags": "+faststart"}
            )
            self._stream = self._container.add_stream("libx264", round(DEFAULT_FPS), options=_X264)
        codec = self._stream.codec_context
        codec.pix_fmt, codec.color_range = "yuv420p", ColorRange.MPEG
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.time_base = self._stream.time_base = _TICK
        codec.thread_type, codec.thread_count = "FRAME", _THREADS
        return self

    def add(self, pixels: NDArray[np.uint8], time: float) -> None:
        """Append RGB pixels, shown at `time` seconds. The first frame sets the video's start and size."""
        if self._pts is None:
            self._first_time, self._pts, self._size = time, 0, _playable(*pixels.shape[:2])
            # 4:2:0 colour needs even sides.
            codec = self._stream.codec_context
            codec.height, codec.width = (side + side % 2 for side in self._size)
        else:
            self._duration = max(1, round((time - self._first_time) / _TICK) - self._pts)
            self._pts += self._duration
        rgb = av.VideoFrame.from_numpy_buffer(_even(_letterboxed(pixels, self._size)), "rgb24")
        with self._plain_errors():
            frame = self._reformatter.reformat(
                rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = self._pts, _TICK
            self._encode(frame)

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self._finish()
        finally:
            with suppress(av.FFmpegError):
                self._container.close()
            self._partial.unlink(missing_ok=True)

    def _finish(self) -> None:
        if self._pts is None:
            raise MasktrailError(f"{self.path} was not written: there are no frames")
        with self._plain_errors():
            self._encode(None)
            self._container.close()
            self._partial.replace(self.path)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            # Only the last frame's duration is used, and without one players leave that frame out.
            packet.duration = self._duration
            self._container.mux(packet)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise MasktrailError(f"{self.path} cannot be written: {error.strerror}") from None


def write_video(path: str | Path, pictures: Iterable[Picture]) -> None:
    """Write `pictures` at their own times, in the size of the first."""
    with Encoder(path) as encoder:
        for picture in pictures:
            encoder.add(picture.pixels, picture.time)


def _playable(height: int, width: int) -> Size:
    scale = min(1, _LONGEST_SIDE / max(height, width), math.sqrt(_MOST_PIXELS / (height * width)))
    return max(1, round(height * scale)), max(1, round(width * scale))


def _letterboxed(pixels: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    if pixels.shape[:2] == size:
        return pixels
    scale = min(size[0] / pixels.shape[0], size[1] / pixels.shape[1])
    height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
    top, left = (size[0] - height) // 2, (size[1] - width) // 2
    boxed = np.zeros((*size, 3), np.uint8)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    boxed[top : top + height, left : left + width] = cv2.resize(pixels, (width, height), interpolation=method)
    return boxed


def _even(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Repeat the last row or column of an odd side, which leaves every pixel where it was."""
    below, right = pixels.shape[0] % 2, pixels.shape[1] % 2
    if below or right:
        return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(pixels)
