"""Time the studio in Chromium, from an action to the painted frame: python benchmarks/studio.py PART...

The video is ten minutes of 1080p H.264 at 8 Mbit/s, looped from a drone clip.
"""

import argparse
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

from masktrail.edit.previews import Previews
from masktrail.video import open_video

sys.path.append(str(Path(__file__).parents[1] / "tests" / "studio"))
from driving import Studio, browser

LENGTH, FPS, SIZE = 18000, 30, (1920, 1080)
# Vehicles in the clip's first frame: a click on each, a further one on it, and one beside it.
CLICKS = [
    ((875, 690), (875, 610), (930, 690)),
    ((1036, 520), (1038, 555), (990, 520)),
    ((820, 470), (820, 425), (860, 450)),
    ((380, 524), (345, 524), (380, 560)),
    ((798, 140), (796, 205), (835, 150)),
    ((1330, 437), (1275, 437), (1330, 475)),
    ((1062, 960), (1062, 1005), (1025, 960)),
    ((808, 615), (808, 635), (830, 615)),
]

# Seconds from the next press to the paint after the picture's canvas has changed to the frame and revision.
STOPWATCH = """([frame, revision]) => { window.elapsed = new Promise((resolve) => {
  const canvas = document.getElementById("picture");
  let start;
  const note = (event) => (start ??= event.timeStamp);
  for (const kind of ["pointerup", "keydown"]) addEventListener(kind, note, { once: true, capture: true });
  new MutationObserver((_, observer) => {
    if (Number(canvas.dataset.frame) !== frame || Number(canvas.dataset.revision) < revision) return;
    observer.disconnect();
    setTimeout(() => resolve((performance.now() - start) / 1000));
  }).observe(canvas, { attributes: true });
}); }"""


def make_video(clip: Path, path: Path, gap: int) -> None:
    """One stretch is encoded, and its packets are repeated."""
    video = open_video(clip)
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "libx264", FPS, options={"preset": "veryfast", "x264-params": f"keyint={gap}:scenecut=0"}
        )
        codec = stream.codec_context
        codec.width, codec.height, codec.bit_rate = *SIZE, 8_000_000
        pictures = islice(chain(video.pictures(), video.pictures_backwards()), gap)
        frames = (av.VideoFrame.from_ndarray(cv2.resize(item.pixels, SIZE), "rgb24") for item in pictures)
        packets = [packet for frame in chain(frames, [None]) for packet in stream.encode(frame)]
        for start in range(0, LENGTH, gap):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts, copy.is_keyframe = (
                    packet.pts + start,
                    packet.dts + start,
                    packet.is_keyframe,
                )
                copy.stream, copy.time_base = stream, Fraction(1, FPS)
                container.mux(copy)


def timed(studio: Studio, frame: int, edits: bool, action: Callable[[], object]) -> float:
    revision = int(studio.page.get_attribute("#picture", "data-revision")) + edits
    studio.page.evaluate(STOPWATCH, [frame, revision])
    action()
    return studio.page.evaluate("() => window.elapsed")


def report(name: str, seconds: list[float]) -> None:
    print(
        f"  {name}: median {median(seconds):.3f} s, most {max(seconds):.3f} s, of {len(seconds)}", flush=True
    )


def clicks(studio: Studio, gap: int) -> None:
    first, further = [], []
    for turn, (on, more, off) in enumerate(CLICKS):
        index = 10 * turn * gap
        studio.go(index)
        time.sleep(1)
        studio.page.keyboard.press("n")
        for point, button, seconds in (on, "left", first), (more, "left", further), (off, "right", further):
            place = studio.place(*point)
            seconds.append(timed(studio, index, True, lambda: studio.page.mouse.click(*place, button=button)))  # noqa: B023
            time.sleep(0.5)
    report("first click", first)
    report("further click", further)


def seeks(studio: Studio, stop: int, name: str) -> None:
    seconds = []
    for index in np.random.default_rng(stop).integers(1, stop, 20).tolist():
        studio.page.fill("#frame", str(index))
        seconds.append(timed(studio, index, False, lambda: studio.page.keyboard.press("Enter")))
        time.sleep(0.9)
    report(name, seconds)


def play(studio: Studio) -> None:
    studio.go(0)
    studio.page.keyboard.press("Space")
    time.sleep(5)
    print(f"  playing: {int(studio.page.get_attribute('#picture', 'data-frame')) / 5:.0f} frames/s")
    studio.page.keyboard.press("Space")


def preview_rate(path: Path) -> None:
    making, start = Previews(open_video(path)).making(), time.perf_counter()
    made = sum(1 for _ in islice(making, 1000))
    print(f"  making previews: {made / (time.perf_counter() - start):.0f} frames/s")


def seeks_with_opencv(path: Path) -> None:
    capture, seconds = cv2.VideoCapture(str(path)), []
    for index in np.random.default_rng(LENGTH).integers(1, LENGTH, 20).tolist():
        start = time.perf_counter()
        capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        capture.read()
        seconds.append(time.perf_counter() - start)
    report("the same frames, only decoded, by OpenCV", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["clicks", "seeks", "play", "previews"])
    parser.add_argument("--gap", type=int, default=250, help="frames between keyframes")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, browser() as chromium:
        video = Path(scratch, "long.mp4")
        make_video(arguments.data / "unlabelled/junction-rotating.mp4", video, arguments.gap)
        start = time.perf_counter()
        with Studio(chromium, video, Path(scratch, "run")) as studio:
            print(f"  first frame shown after {time.perf_counter() - start:.1f} s")
            time.sleep(4)
            if "clicks" in arguments.parts:
                clicks(studio, arguments.gap)
            if "seeks" in arguments.parts:
                seeks(studio, LENGTH, "seek, without previews")
                seeks_with_opencv(video)
            if "play" in arguments.parts:
                play(studio)
            if "previews" in arguments.parts:
                time.sleep(25)
                seeks(studio, LENGTH // 10, "seek in the first minute, after 25 idle seconds")
        if "previews" in arguments.parts:
            preview_rate(video)


if __name__ == "__main__":
    main()
