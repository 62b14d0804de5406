"""Opening a container and decoding its pictures, for files and live sources alike."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from masktrail.core import MasktrailError
from masktrail.video.video import DEFAULT_FPS, check_size

SILENCE = "it stopped answering"
# FFmpeg would draw a text file as the screen of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails
# Each thread holds frames of its own, which at 8K outweighs what more of them would gain.
_THREADS = 4


def open_container(address: str, source: str, **settings: Any) -> tuple[InputContainer, av.VideoStream]:
    """The container at `address` and its footage. Messages name `source`, as `address` may hold a secret."""
    try:
        container = av.open(address, "r", **settings)
    except (av.InvalidDataError, av.EOFError):
        raise MasktrailError(f"{source} is not a video, or its header is damaged or missing") from None
    except av.FFmpegError as error:
        raise MasktrailError(f"{source} cannot be opened: {reason(error)}") from None
    try:
        return container, _footage(container, source)
    except MasktrailError:
        container.close()
        raise


def reason(error: av.FFmpegError) -> str:
    """The cause alone, without the address that PyAV adds to it."""
    return SILENCE if isinstance(error, av.ExitError) else str(error.strerror)


def stated_fps(stream: av.VideoStream) -> float:
    return float(stream.guessed_rate or stream.average_rate or DEFAULT_FPS)


def decode(
    stream: av.VideoStream, packets: Iterable[av.Packet], refused: list[int] | None = None
) -> Iterator[av.VideoFrame]:
    """The frames in display order. A packet that cannot be decoded is passed over and noted in `refused`."""
    decoder = stream.codec_context
    for packet in chain(packets, [None]):
        frames = []
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            if refused is not None and packet is not None and packet.pts is not None:
                refused.append(packet.pts)
        yield from frames


def whole_packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
    """The packets that hold data, up to the end or to the place where the container cannot be read."""
    with suppress(av.FFmpegError, IndexError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def _footage(container: InputContainer, source: str) -> av.VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & _NOT_FOOTAGE]
    if not streams and container.streams.audio:
        raise MasktrailError(f"{source} holds only audio, no video")
    if not streams or container.format.name in _TEXT_FORMATS:
        raise MasktrailError(f"{source} is not a video")
    best = container.streams.best("video")
    stream = next((stream for stream in streams if stream is best), streams[0])
    decoder = stream.codec_context
    if decoder is None:
        raise MasktrailError(f"{source} uses a video codec that cannot be decoded")
    check_size((decoder.height, decoder.width), source)
    decoder.thread_type, decoder.thread_count = "SLICE", _THREADS
    return stream
