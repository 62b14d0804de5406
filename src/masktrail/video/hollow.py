"""Listing an MP4's packets without reading them. Their times are all in the header's tables."""

import io
from pathlib import Path

import av
from av.container import InputContainer

from masktrail.video.timeline import Survey


class _Hollow(io.FileIO):
    """A file that, once it is `hollow`, has zeros for its bytes and leaves the disk alone."""

    hollow = False

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._length = path.stat().st_size

    def read(self, size: int | None = -1) -> bytes:
        if not self.hollow or size is None or size < 0:
            return super().read(size)
        size = max(0, min(size, self._length - self.tell()))
        self.seek(size, io.SEEK_CUR)
        return bytes(size)


def has_whole_tables(container: InputContainer, stream: av.VideoStream) -> bool:
    """Whether the header lists every packet, and tells the keyframes from the others."""
    entries = stream.index_entries
    # A fragmented file states few frames or none, and has further tables among its packets.
    if not (container.format.name.startswith("mov") and stream.frames == len(entries) > 1):
        return False
    return stream.codec_context.codec.intra_only or not entries[1].is_keyframe


def survey_by_tables(path: Path, stream_index: int) -> Survey:
    # Parsers would look into the packets.
    with _Hollow(path) as file, av.open(file, "r", options={"fflags": "+noparse+nofillin"}) as container:
        file.hollow = True
        stream = container.streams[stream_index]
        assert isinstance(stream, av.VideoStream)
        return Survey.of(container, stream)
