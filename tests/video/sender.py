"""A camera on loopback: it films whether or not anyone is watching."""

import io
import socket
import threading
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

from PIL import Image
from video.footage import encode, numbered_pixels, packet_places

FPS = 25


def transport_parts(path, frames, keyframes_apart=5):
    """A transport stream, cut so that each part is one frame."""
    options = {"tune": "zerolatency", "x264-params": f"keyint={keyframes_apart}:scenecut=0"}
    content = encode(path, frames, options=options, muxer={"omit_video_pes_length": "0"}).read_bytes()
    starts = [offset for offset, _ in packet_places(path)]
    return [content[start:end] for start, end in pairwise([0, *starts[1:], len(content)])]


def jpeg_parts(count):
    parts = []
    for number in range(count):
        Image.fromarray(numbered_pixels(number, (240, 320))).save(jpeg := io.BytesIO(), "JPEG")
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
        parts.append(head.encode() + jpeg.getvalue() + b"\r\n")
    return parts


@contextmanager
def on_air(*connections, rate=FPS):
    """Serve lists of (tick, bytes), one to each connection, at `rate` ticks a second.

    Gives a URL that holds a password, and a function for the present tick.
    """
    start = time.monotonic()

    def send():
        for parts in connections:
            with suppress(OSError), listener.accept()[0] as connection:
                connection.recv(65536)
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                for tick, part in parts:
                    time.sleep(max(0, start + tick / rate - time.monotonic()))
                    connection.sendall(part)
        # The port stays ours, and hangs up on whoever comes.
        with suppress(OSError):
            while True:
                listener.accept()[0].close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=send, daemon=True).start()
        url = f"http://user:secret@127.0.0.1:{listener.getsockname()[1]}/secret?token=secret"
        yield url, lambda: (time.monotonic() - start) * rate
