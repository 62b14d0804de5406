"""Taking in a source's packets as they come, so that it is known how long each has waited."""

import errno
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from threading import Condition, Event, Thread

import av
from av.container import InputContainer

from masktrail.core import MasktrailError
from masktrail.video.decoding import SILENCE, reason
from masktrail.video.video import DEFAULT_FPS

# With this much waiting, nothing more is read, which holds the sender back.
_MOST_BYTES = 128 << 20
# A source that states no length is a recording if it comes this many times faster than it plays.
_RECORDING_SPEED = 5
# A sender that hangs up may be done or restarting. One that falls silent is out of reach, and expected back.
_RETRY_SECONDS_AFTER_END, _RETRY_SECONDS_AFTER_SILENCE = 20.0, 120.0
_SECONDS_BETWEEN_TRIES = 0.5
# Packets that arrive together fall due one by one: at this many times their own speed, within these seconds.
_BURSTS, _SEGMENTS = (_RECORDING_SPEED, 0.2), (1.1, 15.0)
_HIGHEST_FPS = 480

Connect = Callable[[], tuple[InputContainer, av.VideoStream]]


class Link:
    """What one connection says of its footage. It is read at once, since the container may close any time."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.stream, self.aspect = stream, stream.sample_aspect_ratio
        # From so few packets, FFmpeg's guess at the rate may be that of the fields, or of the clock.
        rates = stream.codec_context.framerate, stream.average_rate
        self.fps = next((float(rate) for rate in rates if rate and rate <= _HIGHEST_FPS), DEFAULT_FPS)
        self.tick, self.format = float(stream.time_base or 0), container.format.name
        self.is_playlist = self.format in ("hls", "dash")
        states_bytes = (container.size or 0) > 0 and not self.is_playlist
        self.states_length = states_bytes or (container.duration or 0) > 0


@dataclass(frozen=True)
class Parcel:
    """A packet, and the time by `time.monotonic` at which a player would have had it."""

    packet: av.Packet
    link: Link
    due: float


class Receiver:
    """Reads on a thread of its own, and connects again after a break if the source `comes_back`.

    Once `take` has given None, `fault` says why, unless the source ended in good order.
    """

    def __init__(self, connect: Connect, comes_back: bool) -> None:
        self._connect, self._comes_back = connect, comes_back
        self._waiting: deque[Parcel] = deque()
        self._bytes, self._ended = 0, False
        self._changed, self._stopped = Condition(), Event()
        self.fault: str | None = None
        started = time.monotonic()
        container, stream = connect()
        self._link, self._last_due = Link(container, stream), started
        # Opening a pipe waits for its writer to start, which says nothing of the writer's pace.
        self._seconds_played, self._seconds_waited = 0.0, (time.monotonic() - started) * comes_back
        self._thread = Thread(target=self._run, args=[container], daemon=True)
        self._thread.start()

    @property
    def is_recording(self) -> bool:
        """Whether the source is a file behind a URL or a pipe, and so waits for its reader."""
        return self._link.states_length or self._seconds_played > _RECORDING_SPEED * self._seconds_waited

    def take(self) -> Parcel | None:
        """The oldest parcel, which may have to be waited for."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._ended)
            if not self._waiting:
                return None
            parcel = self._waiting.popleft()
            self._bytes -= parcel.packet.size
            self._changed.notify_all()
            return parcel

    def is_due(self, moment: float) -> bool:
        """Whether a waiting parcel was due by `moment`."""
        with self._changed:
            return bool(self._waiting) and self._waiting[0].due <= moment

    def before_keyframe(self, moment: float) -> int:
        """How many parcels wait ahead of the last keyframe that was due by `moment`."""
        with self._changed:
            due = takewhile(lambda parcel: parcel.due <= moment, self._waiting)
            return max((place for place, parcel in enumerate(due) if parcel.packet.is_keyframe), default=0)

    def stop(self) -> None:
        """Let go of the source, which a silent one allows only when its read times out."""
        self._stopped.set()
        with self._changed:
            self._waiting.clear()
            self._bytes, self._ended = 0, True
            self._changed.notify_all()
        self._thread.join(_SECONDS_BETWEEN_TRIES)

    def _run(self, first: InputContainer) -> None:
        container: InputContainer | None = first
        try:
            while container is not None:
                with container:
                    self._read(container)
                container = self._reconnect() if self._comes_back and not self.is_recording else None
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _read(self, container: InputContainer) -> None:
        since = time.monotonic()
        try:
            for packet in container.demux(self._link.stream):
                if packet.size:
                    self._seconds_waited += time.monotonic() - since
                    self._seconds_played += 1 / self._link.fps
                    self._put(packet)
                    self.fault, since = None, time.monotonic()
                if self._stopped.is_set():
                    return
        except av.FFmpegError as error:
            self.fault = "the connection was closed" if error.errno == errno.EIO else reason(error)
        except IndexError:
            pass  # PyAV trips at the very end of a source in which a new stream has appeared.

    def _put(self, packet: av.Packet) -> None:
        arrived = time.monotonic()
        speed, longest = _SEGMENTS if self._link.is_playlist else _BURSTS
        due = self._last_due + 1 / (speed * self._link.fps)
        self._last_due = due = min(max(due, arrived), arrived + longest)
        with self._changed:
            if not self._stopped.is_set():
                self._waiting.append(Parcel(packet, self._link, due))
                self._bytes += packet.size
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._bytes < _MOST_BYTES)

    def _reconnect(self) -> InputContainer | None:
        is_silent = self.fault == SILENCE
        limit = self._last_due + (_RETRY_SECONDS_AFTER_SILENCE if is_silent else _RETRY_SECONDS_AFTER_END)
        while not self._stopped.wait(_SECONDS_BETWEEN_TRIES) and time.monotonic() < limit:
            try:
                container, stream = self._connect()
            except MasktrailError:
                continue
            link = Link(container, stream)
            if link.states_length:  # Such as a camera's picture that says "no signal".
                container.close()
                continue
            self._link = link
            return container
        return None
