"""Small copies of the frames that are slow to reach, because they lie far behind a keyframe."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from masktrail.core import Picture
from masktrail.video import Video

_QUICK_PIXELS = 60 * 1920 * 1080
"""So many are decoded in about a seventh of a second on two cores."""
_CHUNK = 30
_LONGEST_SIDE = 1000
_MOST_BYTES = 2**30
_X264 = {"preset": "ultrafast", "crf": "27", "tune": "zerolatency"}


class Previews:
    """They are kept in memory as H.264, in short chunks that each begin with a keyframe."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self._chunks: dict[int, list[tuple[float, bytes]]] = {}
        self._latest: Picture | None = None

    def is_slow(self, index: int) -> bool:
        return (index - self._video.keyframe(index)) * self._video.size[0] * self._video.size[
            1
        ] > _QUICK_PIXELS

    def making(self) -> Iterator[int]:
        """Make them, and yield after each frame of the video, so that the caller can choose when."""
        wanted = {index // _CHUNK for index in range(self._video.length or 0) if self.is_slow(index)}
        room, converter = _MOST_BYTES, VideoReformatter()
        for chunk, pictures in groupby(
            self._video.pictures() if wanted else (), lambda item: item.index // _CHUNK
        ):
            encoder = av.CodecContext.create("libx264", "w")
            made: list[tuple[float, bytes]] = []
            for picture in pictures:
                if chunk in wanted:
                    frame = converter.reformat(_small_frame(picture.pixels), format="yuv420p")
                    if not made:
                        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuv420p"
                        encoder.time_base, encoder.options, encoder.thread_count = (
                            Fraction(1, 30),
                            {**_X264},
                            1,
                        )
                    frame.pts = len(made)
                    made.append((picture.time, b"".join(map(bytes, encoder.encode(frame)))))
                yield picture.index
            self._chunks[chunk] = made
            if (room := room - sum(len(packet) for _, packet in made)) < 0:
                return

    def picture(self, index: int) -> Picture | None:
        """The very frame, with fewer pixels, if it is slow and its copy has been made."""
        chunk, place = self._chunks.get(index // _CHUNK, []), index % _CHUNK
        if place >= len(chunk) or not self.is_slow(index):
            return None
        if (picture := self._latest) is None or picture.index != index:
            decoder = av.CodecContext.create("h264", "r")
            packets = *(av.Packet(packet) for _, packet in chunk[: place + 1]), None
            *_, frame = (frame for packet in packets for frame in decoder.decode(packet))
            self._latest = picture = Picture(
                index, chunk[place][0], np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
            )
        return picture


def halved(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return cv2.resize(pixels, (-(-pixels.shape[1] // 2), -(-pixels.shape[0] // 2)))


def _small_frame(pixels: NDArray[np.uint8]) -> av.VideoFrame:
    pixels = halved(pixels)
    while max(pixels.shape) > _LONGEST_SIDE:
        pixels = halved(pixels)
    # 4:2:0 colour needs even sides.
    even = cv2.resize(pixels, tuple(side + side % 2 for side in pixels.shape[1::-1]))
    return av.VideoFrame.from_numpy_buffer(even, "rgb24")
