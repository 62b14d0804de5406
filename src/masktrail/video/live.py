"""Cameras and streams: sources that can be read only once."""

import re
import sys
import time
from collections.abc import Iterator
from typing import Any

import av
from av.device import enumerate_input_devices
from av.video.reformatter import VideoReformatter

from masktrail.core import MasktrailError, Picture, Span
from masktrail.video.decoding import decode, open_container, reason, stated_fps
from masktrail.video.display import Display
from masktrail.video.video import EVERY_FRAME, Video

_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtp", "rtsp", "rtsps", "srt", "tcp", "udp")
_PATIENCE_SECONDS = 15.0


class LiveVideo(Video):
    """Frames count from the first one received. The latest is kept, so a look at frame 0 loses nothing."""

    def __init__(self, address: str, name: str, source: str, **settings: Any) -> None:
        self.name, self.source = name, source
        self._container, self._stream = open_container(address, source, timeout=_PATIENCE_SECONDS, **settings)
        self._tick = float(self._stream.time_base or 0)
        self._fault: str | None = None
        self._frames = decode(self._stream, self._packets())
        first = next(self._frames, None)
        if first is None:
            raise MasktrailError(f"{source} sent no frame: {self._fault or 'it ended at once'}")
        self._display, self._reformatter = Display.of(self._stream, first, source), VideoReformatter()
        self.size, self.fps = self._display.size, stated_fps(self._stream)
        self._frame, self._index, self._time = first, 0, 0.0
        self._start = time.monotonic()

    def pictures(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        if span.start < self._index:
            raise MasktrailError(f"{self.source} is live, and its frame {span.start} has passed")
        while True:
            if self._index in span:
                yield Picture(self._index, self._time, self._display.pixels(self._frame, self._reformatter))
            if (span.stop is not None and self._index + 1 >= span.stop) or not self._advance():
                return

    def pictures_backwards(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        raise MasktrailError(f"{self.source} is live, and cannot be read backwards")

    def close(self) -> None:
        self._frames = iter(())
        self._container.close()

    def _advance(self) -> bool:
        frame = next(self._frames, None)
        if frame is None:
            self.close()
            if self._fault:
                self._break_off(self._index + 1, self._fault)
            return False
        step = 0.0
        if self._container.format.name == "mpjpeg":
            # A webcam's run of JPEGs carries no times, and FFmpeg would number them at 25 a second.
            step = time.monotonic() - self._start - self._time
        elif frame.pts is not None and self._frame.pts is not None:
            step = (frame.pts - self._frame.pts) * self._tick
        # A sender that restarts sets its clock back.
        self._time += step if step > 0 else 1 / self.fps
        self._frame, self._index = frame, self._index + 1
        return True

    def _packets(self) -> Iterator[av.Packet]:
        try:
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)
        except av.FFmpegError as error:
            self._fault = reason(error)
        except IndexError:
            pass  # PyAV trips at the very end of a source in which a new stream has appeared.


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
    return LiveVideo(address, f"camera{index}", f"camera {index}", format=kind, options=options)


def open_stream(scheme: str, rest: str) -> LiveVideo:
    """The stream at `scheme://rest`."""
    host = _host(rest)
    source = f"{scheme}://{host or '...'}"
    if scheme not in _SCHEMES:
        raise MasktrailError(f"{source} is neither a file nor a stream ({', '.join(_SCHEMES)})")
    # Over UDP, every packet that arrives while the reader is busy would be lost.
    options = {"rtsp_flags": "prefer_tcp", "overrun_nonfatal": "1"}
    return LiveVideo(f"{scheme}://{rest}", re.sub(r":\d+$", "", host) or "stream", source, options=options)


def _host(rest: str) -> str:
    """Host and port alone: cameras and services put secrets in the user, the path and the query alike."""
    authority, *tail = re.split(r"[/?#;]", rest, maxsplit=1)
    # An @ further on may end a password that holds a slash, and then what looks like the host is part of it.
    return "" if "@" in "".join(tail) else authority.rpartition("@")[2]
