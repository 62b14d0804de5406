"""Small videos whose frames show their own number, so that a test can tell which frame it was given."""

from fractions import Fraction

import av
import numpy as np

SIZE = (48, 64)


def numbered_pixels(number, size=SIZE):
    """Eight bars, light or dark, spell the number in binary above noise that gives each packet some bulk."""
    bits = (number >> np.arange(size[1]) * 8 // size[1]) & 1
    pixels = np.empty((*size, 3), np.uint8)
    pixels[:] = (40 + 170 * bits)[:, None]
    pixels[size[0] // 2 :] = np.random.default_rng(number // 4).integers(100, 156, (1, size[1], 1))
    return pixels


def number_in(pixels):
    columns = ((np.arange(8) + 0.5) * pixels.shape[1] / 8).astype(int)
    return int((pixels[pixels.shape[0] // 4, columns, 1] > 125) @ (1 << np.arange(8)))


def numbers(pictures):
    return [number_in(picture.pixels) for picture in pictures]


def encode(
    path,
    frames=40,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    muxer=None,
    ticks=None,
    prepare=None,
    sound_seconds=0,
):
    """Write numbered frames, or the arrays or VideoFrames given, at `ticks` of 1/25 s."""
    if isinstance(frames, int):
        frames = [numbered_pixels(number) for number in range(frames)]
    frames = [av.VideoFrame.from_ndarray(each) if isinstance(each, np.ndarray) else each for each in frames]
    if options is None:
        options = {"x264-params": "keyint=10:scenecut=0:bframes=3:b-adapt=0"} if codec == "libx264" else {}
    with av.open(f"file:{path}", "w", container_options=muxer or {}) as container:
        stream = container.add_stream(codec, 25, options=options)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = frames[0].width, frames[0].height, pix_fmt
        context.thread_count = 1
        if prepare:
            prepare(stream)
        if sound_seconds:
            add_silence(container, sound_seconds)
        for tick, frame in zip(ticks or range(len(frames)), frames, strict=True):
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def add_silence(container, seconds):
    # AVI has no way to hide MP3's encoder delay, and would move the video instead.
    stream = container.add_stream(
        "pcm_s16le" if container.format.name == "avi" else "mp3", 44100, layout="mono"
    )
    frame = av.AudioFrame.from_ndarray(np.zeros((1, round(44100 * seconds)), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 44100, 0
    container.mux([*stream.encode(frame), *stream.encode()])


def packet_places(path):
    """The byte offset and size of each video packet."""
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]
