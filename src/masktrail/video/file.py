"""A video file, read forwards or backwards from any frame."""

import shutil
import tempfile
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from masktrail.core import MasktrailError, MasktrailWarning, Picture, Span
from masktrail.video.decoding import decode, open_container, whole_packets
from masktrail.video.display import Display
from masktrail.video.hollow import has_whole_tables, survey_by_tables
from masktrail.video.timeline import Survey, numbered
from masktrail.video.video import EVERY_FRAME, Video

# So many frames are decoded on opening, to check that packets and frames pair up.
_OPENING_FRAMES = 8
# Going backwards, a stretch of frames is decoded forwards into a temporary file of at most this size.
_SPOOL_BYTES = 1 << 30
_SHORTEST_STRETCH = 32
# Transport streams seek roughly, so a second try aims this many seconds early.
_SEEK_MARGIN = 5
# A smaller file is read through sooner than it is opened once more.
_BYTES_WORTH_SPARING = 64 << 20


class VideoFile(Video):
    """Each pass opens the file anew, so passes can run side by side and nothing needs closing."""

    length: int

    def __init__(self, path: Path, source: str) -> None:
        self.path, self.name, self.source = path, path.stem, source
        self._frame_threads = True
        refused: list[int] = []
        with self._opened() as (container, stream):
            frames = decode(stream, whole_packets(container, stream), refused)
            first = next(frames, None)
            if first is None:
                raise MasktrailError(f"{source} holds no frame that can be decoded")
            self._display = Display.of(stream.sample_aspect_ratio, first, source)
            opening = [first.pts, *(frame.pts for frame in islice(frames, _OPENING_FRAMES - 1))]
        with self._opened() as (container, stream):
            is_large = path.stat().st_size > _BYTES_WORTH_SPARING
            by_tables = is_large and has_whole_tables(container, stream)
            survey = survey_by_tables(path, stream.index) if by_tables else Survey.of(container, stream)
        timeline = survey.timeline(opening, refused)
        if timeline is None:
            with self._opened() as opened:
                timeline = survey.decoded_timeline(*opened)
        self._timeline = timeline
        self.size, self.length = self._display.size, len(timeline.stamps)
        if not self.length:
            raise MasktrailError(f"{source} breaks off within its first frame")
        self.fps = _true_fps(survey.fps, self.length - 1, float(timeline.times[-1]))
        if survey.fault:
            self._break_off(self.length, survey.fault)

    def pictures(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        reformatter = VideoReformatter()
        wanted = span.indices(self.length)
        # Between frames that lie several keyframes apart, seeking is cheaper than decoding.
        far = max(_SHORTEST_STRETCH, 2 * self.length / len(self._timeline.keyframes))
        hops = wanted.step > far and not self._timeline.numbered
        for run in (range(index, index + 1) for index in wanted if index < self.length) if hops else [wanted]:
            for index, frame in self._frames(run):
                yield Picture(index, self.time(index), self._display.pixels(frame, reformatter))

    def pictures_backwards(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        shape, frame_bytes = (*self.size, 3), self.size[0] * self.size[1] * 3
        room = min(_SPOOL_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 2) // frame_bytes
        left = span.indices(self.length)
        with tempfile.TemporaryFile() as spool:
            while left:
                # A stretch that begins on a keyframe wastes no decoding.
                keyframe = self._timeline.keyframe(left[-1] - _SHORTEST_STRETCH + 1)
                count = max(1, min(room, (left[-1] - keyframe) // left.step + 1))
                left, stretch = left[:-count], left[-count:]
                spool.seek(0)
                spooled = []
                for picture in self.pictures(Span(stretch[0], stretch[-1] + 1, stretch.step)):
                    spooled.append((picture.index, picture.time, spool.tell()))
                    spool.write(picture.pixels.data)
                for index, time, offset in reversed(spooled):
                    pixels = np.empty(shape, np.uint8)
                    spool.seek(offset)
                    spool.readinto(pixels.data)
                    yield Picture(index, time, pixels)

    def time(self, index: int) -> float:
        return float(self._timeline.times[index])

    def keyframe(self, index: int) -> int:
        return self._timeline.keyframe(index)

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        # The prefix keeps FFmpeg from reading a colon in the name as a protocol.
        container, stream = open_container(f"file:{self.path}", self.source)
        with container:
            yield container, stream

    def _frames(self, wanted: range) -> Iterator[tuple[int, av.VideoFrame]]:
        """The `wanted` frames. One that is damaged is stood in for by the one before, as in a player."""
        if not wanted:
            return
        last, held = -1, None
        for index, frame in self._decoded_around(wanted):
            if index <= last:
                continue
            if self._frame_threads:
                if held is not None and bisect_right(wanted, last) != bisect_right(wanted, index - 1):
                    break
            elif held is not None and index > last + 1:
                lost = f"frames {last + 1} to {index - 1} are damaged, and frame {last} stands in for them"
                warnings.warn(f"{self.source}: {lost}", MasktrailWarning, stacklevel=1)
                yield from ((each, held) for each in range(last + 1, index) if each in wanted)
            if index in wanted:
                yield index, frame
            if index >= wanted[-1]:
                return
            last, held = index, frame
        if self._frame_threads:
            # With a thread for each frame, a damaged packet takes intact frames with it. Look again without.
            self._frame_threads = False
            yield from self._frames(wanted[bisect_right(wanted, last) :])
        else:
            self._break_off(last + 1, "the rest cannot be decoded")

    def _decoded_around(self, wanted: range) -> Iterator[tuple[int, av.VideoFrame]]:
        """Frames with their numbers, from the first `wanted` or earlier. Others may be left out."""
        start = wanted[0]
        keyframe, retreat = self._timeline.keyframe(start), 1
        while True:
            frames = self._decoded_from(keyframe, wanted)
            first = next(frames, None)
            if first is not None and (first[0] <= start or keyframe == 0):
                return chain([first], frames)
            if keyframe == 0:
                return frames
            # A keyframe may be damaged, or only begin a gradual refresh whose first frames are withheld.
            keyframe, retreat = self._timeline.keyframe(keyframe - retreat), retreat * 2

    def _decoded_from(self, keyframe: int, wanted: range) -> Iterator[tuple[int, av.VideoFrame]]:
        can_seek = keyframe > 0 and not self._timeline.numbered
        for margin in (0, _SEEK_MARGIN, None) if can_seek else (None,):
            with self._opened() as (container, stream):
                packets = self._packets_from(keyframe, container, stream, margin)
                if packets is None:
                    continue
                if self._frame_threads:
                    stream.codec_context.thread_type = "AUTO"
                    if stream.codec_context.name == "h264":
                        packets = self._sparing(packets, stream, wanted)
                for frame in decode(stream, packets):
                    index = self._timeline.index(frame.pts)
                    if index is not None and index >= keyframe:
                        yield index, frame
                return

    def _sparing(
        self, packets: Iterator[av.Packet], stream: av.VideoStream, wanted: range
    ) -> Iterator[av.Packet]:
        """Have the decoder pass over frames that are neither wanted nor built upon by others.

        Only H.264 marks those reliably: in HEVC, a higher temporal layer may still refer to them.
        """
        for packet in packets:
            index = self._timeline.index(packet.pts)
            is_needed = index is None or index in wanted or index > wanted[-1]
            stream.codec_context.skip_frame = "DEFAULT" if is_needed else "NONREF"
            yield packet

    def _packets_from(
        self, keyframe: int, container: InputContainer, stream: av.VideoStream, margin: int | None
    ) -> Iterator[av.Packet] | None:
        """Seek to `margin` seconds before `keyframe`, if given, and read on to it. None if that misses it."""
        stamp = int(self._timeline.stamps[keyframe])
        if margin is not None:
            try:
                container.seek(stamp - round(margin / float(stream.time_base)), stream=stream)
            except av.FFmpegError:
                return None
        packets = whole_packets(container, stream)
        if self._timeline.numbered:
            packets = numbered(packets)
        if keyframe == 0:
            return packets
        for packet in packets:
            if (
                packet.is_keyframe
                and not packet.is_discard
                and packet.pts is not None
                and packet.pts >= stamp
            ):
                return chain([packet], packets) if packet.pts == stamp else None
        return None


def _true_fps(stated: float, steps: int, seconds: float) -> float:
    """The stated rate if the frames bear it out, since timestamps are rounded, and else their mean rate."""
    return stated if abs(seconds * stated - steps) < 0.5 else steps / seconds
