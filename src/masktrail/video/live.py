"""Cameras and streams: sources that can be read only once, and that do not wait for their reader."""

import math
import re
import sys
import time
import warnings
import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import av
from av.device import enumerate_input_devices
from av.video.reformatter import VideoReformatter

from masktrail.core import MasktrailError, MasktrailWarning, Picture, Span
from masktrail.video.decoding import decode, open_container
from masktrail.video.display import Display
from masktrail.video.receiver import Parcel, Receiver
from masktrail.video.video import EVERY_FRAME, Video

_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtp", "rtsp", "rtsps", "srt", "tcp", "udp")
_PATIENCE_SECONDS = 15.0
# Networks deliver in bursts and models have slow frames, so this much delay drops nothing.
_SLACK_SECONDS = 0.2
# A backlog, as from loading the model, is worked off at this speed. One long jump would lose the objects.
_CATCH_UP = 3
# Decoding leaps to a keyframe that is at least this many packets ahead.
_SHORTEST_LEAP = 30
# A sender's clock that leaps ahead of ours by more than this has been set anew.
_CLOCK_SLACK_SECONDS = 10.0


class LiveVideo(Video):
    """Frames count from the first one received, whether or not they are dropped.

    The latest is kept, so a look at frame 0 loses nothing. A recording behind a URL or a pipe drops none.
    """

    def __init__(self, address: str, name: str, source: str, comes_back: bool, **settings: Any) -> None:
        self.name, self.source = name, source
        connect = partial(open_container, address, source, timeout=_PATIENCE_SECONDS, **settings)
        self._receiver = Receiver(connect, comes_back)
        weakref.finalize(self, self._receiver.stop)
        self._kept: set[int] = set()
        self._index, self._time = 0, 0.0
        self._horizon = -math.inf
        """A frame is dropped if a later one was due by this moment."""
        self._frames = self._decoded()
        first = next(self._frames, None)
        if first is None:
            raise MasktrailError(f"{source} sent no frame: {self._receiver.fault or 'it ended at once'}")
        self._frame, self._parcel, _ = first
        link = self._parcel.link
        self._display = Display.of(link.aspect, self._frame, source)
        self.size, self.fps, self._reformatter = self._display.size, link.fps, VideoReformatter()

    def pictures(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        if span.start < self._index:
            raise MasktrailError(f"{self.source} is live, and its frame {span.start} has passed")
        last = sys.maxsize if span.stop is None else span.indices(span.stop)[-1]
        self.keep([span.start, last])
        given, asked, usual = span.start - span.step, time.monotonic(), 0.0
        while self._index <= last:
            is_late = self._receiver.is_due(self._horizon) and self._index not in self._kept
            if self._index in span and not is_late:
                self.dropped += (self._index - given) // span.step - 1
                # Decoding is part of a frame's work, and waiting for it to come is not.
                given, started = self._index, max(asked, min(self._parcel.due, time.monotonic()))
                yield Picture(self._index, self._time, self._display.pixels(self._frame, self._reformatter))
                asked = time.monotonic()
                # A model's first frame takes far longer than its others.
                if given > span.start and not self._receiver.is_recording:
                    usual += (asked - started - usual) / 2
                    self._horizon = min(asked - _SLACK_SECONDS, self._parcel.due + _CATCH_UP * usual)
            if self._index == last or not self._advance():
                return

    def pictures_backwards(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        raise MasktrailError(f"{self.source} is live, and cannot be read backwards")

    def keep(self, indices: Iterable[int]) -> None:
        self._kept.update(indices)

    def close(self) -> None:
        self._frames = iter(())
        self._receiver.stop()

    def _advance(self) -> bool:
        found = next(self._frames, None)
        if found is None:
            if self._receiver.fault:
                self._break_off(self._index + 1, self._receiver.fault)
            return False
        frame, parcel, count = found
        step = self._seconds_to(frame, parcel, count)
        if parcel.link is not self._parcel.link:
            message = f"{self.source} broke off after frame {self._index}, and was back {step:.1f} s later"
            warnings.warn(message, MasktrailWarning, stacklevel=1)
        self._frame, self._parcel = frame, parcel
        self._index, self._time = self._index + count, self._time + step
        return True

    def _seconds_to(self, frame: av.VideoFrame, parcel: Parcel, count: int) -> float:
        """By the sender's clock where that can be believed, and else by ours."""
        link, waited = parcel.link, parcel.due - self._parcel.due
        if link.format == "mpjpeg" and not link.states_length:
            # A webcam's run of JPEGs carries no times, and FFmpeg would number them at 25 a second.
            return max(waited, 1e-3)
        if frame.pts is not None and self._frame.pts is not None:
            step = frame.pts * link.tick - self._frame.pts * self._parcel.link.tick
            if step > 0 and (self._receiver.is_recording or step < waited + _CLOCK_SLACK_SECONDS):
                return step
        is_break = link is not self._parcel.link or waited > count / self.fps + 1
        return waited if is_break and not self._receiver.is_recording else count / self.fps

    def _decoded(self) -> Iterator[tuple[av.VideoFrame, Parcel, int]]:
        """Each frame, the parcel that completed it, and how many frames it lies after the one before."""
        parcel, count, leap = self._receiver.take(), 1, 0
        latest: Parcel

        def stretch() -> Iterator[av.Packet]:
            """The packets up to a new connection or a leap, which a decoder must not be led across."""
            nonlocal parcel, latest, leap
            while parcel and parcel.link is latest.link and not leap:
                latest = parcel
                yield parcel.packet
                leap = self._leap()
                parcel = self._receiver.take()

        while parcel:
            latest, leap = parcel, 0
            for frame in decode(latest.link.stream, stretch()):
                yield frame, latest, count
                count = 1
            latest.link.stream.codec_context.flush_buffers()
            count += leap

    def _leap(self) -> int:
        """Pass over late packets without decoding them, as decoding alone may be too slow to keep up."""
        count = self._receiver.before_keyframe(self._horizon)
        # A few frames more are still inside the decoder.
        reach = self._index + count + _SHORTEST_LEAP
        if count < _SHORTEST_LEAP or any(self._index < index < reach for index in self._kept):
            return 0
        for _ in range(count):
            self._receiver.take()
        return count


def open_camera(index: int) -> LiveVideo:
    """The camera with this number."""
    address, kind, options = f"/dev/video{index}", "v4l2", dict[str, str]()
    if sys.platform == "darwin":
        address, kind, options = f"{index}:none", "avfoundation", {"framerate": "30"}
    elif sys.platform == "win32":
        names = [each.name for each in enumerate_input_devices("dshow") if "video" in each.media_types]
        if not 0 <= index < len(names):
            raise MasktrailError(f"camera {index} cannot be opened: there are {len(names)}, counted from 0")
        address, kind = f"video={names[index]}", "dshow"
    return LiveVideo(
        address, f"camera{index}", f"camera {index}", comes_back=True, format=kind, options=options
    )


def open_stream(scheme: str, rest: str) -> LiveVideo:
    """The stream at `scheme://rest`."""
    host = _host(rest)
    source = f"{scheme}://{host or '...'}"
    if scheme not in _SCHEMES:
        raise MasktrailError(f"{source} is neither a file nor a stream ({', '.join(_SCHEMES)})")
    options = {
        "rtsp_flags": "prefer_tcp",  # UDP loses packets, and with them pictures up to the next keyframe.
        "overrun_nonfatal": "1",
        # FFmpeg would hold back up to 5 s of packets to study them, and their times of arrival would be lost.
        "analyzeduration": "100000",
        "fpsprobesize": "0",
        "reconnect": "1",  # A file over HTTP goes on at the byte where it broke off.
        "reconnect_delay_max": "4",
    }
    name = re.sub(r":\d+$", "", host) or "stream"
    return LiveVideo(f"{scheme}://{rest}", name, source, comes_back=True, options=options)


def _host(rest: str) -> str:
    """Host and port alone: cameras and services put secrets in the user, the path and the query alike."""
    authority, *tail = re.split(r"[/?#;]", rest, maxsplit=1)
    # An @ further on may end a password that holds a slash, and then what looks like the host is part of it.
    return "" if "@" in "".join(tail) else authority.rpartition("@")[2]
