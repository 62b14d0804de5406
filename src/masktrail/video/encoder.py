"""H.264 in MP4, in the form that every browser plays."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from masktrail.core import MasktrailError, Picture, Size

_TICKS_A_SECOND = 90000
_BT709 = 1
# No look-ahead and no B-frames: the encoder then holds few frames, and costs little beside the model.
_X264 = {"preset": "superfast", "crf": "20", "bf": "0"}
_THREADS = 2
_KEYFRAME_SECONDS = 2


class Encoder:
    """A context manager. The file appears at `path` only when the block ends without an error."""

    def __init__(self, path: str | Path, size: Size, fps: float) -> None:
        self.path, self.size, self.fps = Path(path), size, fps
        # The name is fixed so that the next run replaces what a killed one has left.
        self._partial = self.path.absolute().with_name(f".{self.path.name}.partial")
        self._reformatter = VideoReformatter()
        self._first_time: float | None = None
        self._pts = -1

    def __enter__(self) -> Self:
        with self._plain_errors():
            self._container = av.open(
                f"file:{self._partial}", "w", format="mp4", container_options={"movflags": "+faststart"}
            )
            rate = Fraction(self.fps).limit_denominator(1001)
            self._stream = self._container.add_stream("libx264", rate, options=_X264)
            codec = self._stream.codec_context
            # 4:2:0 colour needs even sides.
            codec.height, codec.width = (side + side % 2 for side in self.size)
            codec.pix_fmt, codec.color_range = "yuv420p", ColorRange.MPEG
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.time_base = self._stream.time_base = Fraction(1, _TICKS_A_SECOND)
            codec.gop_size = max(1, round(_KEYFRAME_SECONDS * self.fps))
            codec.thread_type, codec.thread_count = "FRAME", _THREADS
        return self

    def add(self, pixels: NDArray[np.uint8], time: float) -> None:
        """Append RGB pixels, shown at `time` seconds. The video starts at the first time given."""
        if self._first_time is None:
            self._first_time = time
        self._pts = max(self._pts + 1, round((time - self._first_time) * _TICKS_A_SECOND))
        rgb = av.VideoFrame.from_numpy_buffer(_even(_letterboxed(pixels, self.size)), "rgb24")
        with self._plain_errors():
            frame = self._reformatter.reformat(
                rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = self._pts, Fraction(1, _TICKS_A_SECOND)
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
        if self._first_time is None:
            raise MasktrailError(f"{self.path} was not written: there are no frames")
        with self._plain_errors():
            self._encode(None)
            self._container.close()
        self._partial.replace(self.path)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            # Only the last frame's duration is used, and without one players leave that frame out.
            packet.duration = max(1, round(_TICKS_A_SECOND / self.fps))
            self._container.mux(packet)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise MasktrailError(f"{self.path} cannot be written: {error.strerror}") from None


def write_video(path: str | Path, pictures: Iterable[Picture], fps: float) -> None:
    """Write `pictures` at their own times, in the size of the first."""
    rest = iter(pictures)
    first = next(rest, None)
    if first is None:
        raise MasktrailError(f"{path} was not written: there are no frames")
    with Encoder(path, first.size, fps) as encoder:
        for picture in chain([first], rest):
            encoder.add(picture.pixels, picture.time)


def _letterboxed(pixels: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    if pixels.shape[:2] == tuple(size):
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
