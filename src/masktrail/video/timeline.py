"""Which frames a file holds, when each is shown, and where decoding can begin."""

from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from masktrail.video.decoding import decode, reason, stated_fps, whole_packets

_CUT_SHORT = "the file ends early"
# Audio codecs pad their stream, so an intact file may end this many seconds before its header says.
_AUDIO_SLACK = 0.25
_RECENT_PACKETS = 16
_TRANSPORT_BLOCK_SIZES = (188, 192, 204)
_NO_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True, eq=False)
class Timeline:
    """For each frame in display order, its `times` in seconds and the `stamps` that its packet carries.

    A stamp is the packet's own timestamp or, if the timeline is `numbered`, its place in the file.
    `keyframes` are rising frame numbers, the first being 0.
    """

    stamps: NDArray[np.int64]
    times: NDArray[np.float64]
    keyframes: NDArray[np.intp]
    numbered: bool

    def index(self, stamp: int | None) -> int | None:
        """The number of the frame with this stamp, if it is shown."""
        if stamp is None:
            return None
        order, rising = self._sorted
        place = min(int(rising.searchsorted(stamp)), len(order) - 1)
        return int(order[place]) if rising[place] == stamp else None

    def keyframe(self, index: int) -> int:
        """The last keyframe at or before frame `index`."""
        return int(self.keyframes[self.keyframes.searchsorted(max(index, 0), "right") - 1])

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        order = self.stamps.argsort(kind="stable")
        return order, self.stamps[order]


@dataclass(frozen=True, eq=False)
class Survey:
    """The video packets of a file in stored order, found without decoding.

    `fault` says why the file ends early, if it does. A packet that is cut in two is not listed.
    """

    pts: NDArray[np.int64]
    is_key: NDArray[np.bool_]
    is_shown: NDArray[np.bool_]
    tick: float
    fps: float
    fault: str | None

    @classmethod
    def of(cls, container: InputContainer, stream: av.VideoStream) -> "Survey":
        pts, is_key, is_shown = array("q"), array("b"), array("b")
        offsets: deque[int] = deque(maxlen=_RECENT_PACKETS)
        ends: defaultdict[int, float] = defaultdict(float)
        torn, fault = False, None
        try:
            for packet in container.demux():
                if packet.dts is not None or packet.pts is not None:
                    ticks = max(packet.pts or 0, packet.dts or 0) + (packet.duration or 0)
                    ends[packet.stream_index] = max(
                        ends[packet.stream_index], ticks * float(packet.time_base)
                    )
                if packet.size and packet.stream_index == stream.index:
                    pts.append(_NO_TIME if packet.pts is None else packet.pts)
                    is_key.append(packet.is_keyframe)
                    is_shown.append(not packet.is_discard)
                    torn = packet.is_corrupt
                    if packet.pos is not None:
                        offsets.append(packet.pos)
        except av.FFmpegError as error:
            fault = f"the rest cannot be read ({reason(error)})"
        except IndexError:
            pass  # PyAV trips at the very end of a file in which a new stream has appeared.
        torn |= container.format.name == "mpegts" and _ends_within_a_block(container.size or 0, offsets)
        if torn or _promises_more(container, stream, ends):
            fault = _CUT_SHORT
        whole = slice(-1 if torn else None)
        flags = np.array(is_key, bool)[whole], np.array(is_shown, bool)[whole]
        return cls(np.array(pts)[whole], *flags, float(stream.time_base or 0), stated_fps(stream), fault)

    def timeline(self, opening: list[int | None], refused: list[int]) -> Timeline | None:
        """One frame for each packet, or None if that is belied by the `opening` frames' timestamps."""
        stored = self.pts[self.is_shown]
        keys = self.pts[self.is_shown & self.is_key]
        if opening[0] is None or (stored == _NO_TIME).any() or (np.diff(keys) <= 0).any():
            return None
        # A recording that begins between keyframes has packets before its first frame.
        stamps = np.sort(stored[stored >= opening[0]])
        expected = stamps[~np.isin(stamps, refused)][: len(opening)].tolist()
        if not expected or (np.diff(stamps) == 0).any() or expected != opening[: len(expected)]:
            return None
        if self.fault:
            stamps = _before_first_hole(stamps, stored)
        keyframes = np.union1d([0], np.flatnonzero(np.isin(stamps, keys)))
        return Timeline(stamps, (stamps - stamps[0]) * self.tick, keyframes, numbered=False)

    def decoded_timeline(self, container: InputContainer, stream: av.VideoStream) -> Timeline:
        """The slow way, for files whose timestamps are missing, repeated or not one to a frame."""
        stream.codec_context.options = {"skip_loop_filter": "all", "skip_idct": "all"}
        frames = decode(stream, numbered(whole_packets(container, stream)))
        places = (frame.pts for frame in frames if frame.pts is not None and frame.pts < len(self.pts))
        stamps = np.fromiter(dict.fromkeys(places), np.int64)
        if self.fault:
            stamps = stamps[: len(stamps) - _reordering(stamps)]
        pts = self.pts[stamps]
        steps = np.diff(pts.astype(np.float64)) * self.tick
        # AVI stamps packets in stored order, so there the rising order gives the true times.
        if container.format.name == "avi":
            steps = np.diff(np.sort(pts).astype(np.float64)) * self.tick
        known = (pts[1:] != _NO_TIME) & (pts[:-1] != _NO_TIME) & (steps > 0)
        times = np.concatenate([[0], np.where(known, steps, 1 / self.fps).cumsum()])
        return Timeline(stamps, times, np.union1d([0], np.flatnonzero(self.is_key[stamps])), numbered=True)


def numbered(packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
    """Stamp each packet with its place in the file, which the decoder hands on to its frame."""
    for place, packet in enumerate(packets):
        packet.pts = packet.dts = place
        yield packet


def _ends_within_a_block(file_size: int, offsets: deque[int]) -> bool:
    """A transport stream states no length, but its packets begin on blocks of one size."""
    sizes = [size for size in _TRANSPORT_BLOCK_SIZES if len({offset % size for offset in offsets}) == 1]
    return bool(sizes) and all((file_size - offsets[-1]) % size for size in sizes)


def _promises_more(container: InputContainer, stream: av.VideoStream, ends: defaultdict[int, float]) -> bool:
    """Whether the header tells of more than the packets, which reach `ends` seconds in each stream."""
    kind, slack = (
        container.format.name,
        1.5 / stated_fps(stream) + _AUDIO_SLACK * bool(container.streams.audio),
    )
    if kind == "avi":
        return stream.frames * float(stream.time_base or 0) > ends[stream.index] + slack
    if kind in ("matroska,webm", "flv"):
        return (container.duration or 0) / av.time_base > max(ends.values(), default=0) + slack
    entries = stream.index_entries
    if not (kind.startswith("mov") and len(entries)):
        return False
    last = entries[len(entries) - 1]
    return last.pos + last.size > (container.size or 0)


def _reordering(stamps: NDArray[np.int64]) -> int:
    """The most places that a frame moves between stored order and display order."""
    return int(np.abs(stamps.argsort() - np.arange(len(stamps))).max(initial=0))


def _before_first_hole(stamps: NDArray[np.int64], stored: NDArray[np.int64]) -> NDArray[np.int64]:
    """Drop the last frames of a cut file if they were stored ahead of frames that the cut has taken."""
    reach = _reordering(stored)
    if not reach or len(stamps) < 3:
        return stamps
    steps = np.diff(stamps)
    holes = np.flatnonzero(steps > 1.5 * np.median(steps))
    holes = holes[holes >= len(steps) - reach]
    return stamps[: holes[0] + 1] if holes.size else stamps
