"""Time reading and overlay writing beside OpenCV, on a drawn clip: python benchmarks/video.py [HEIGHT...]"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2

from masktrail.core import Frame, Picture
from masktrail.video import OverlayWriter, colour, open_video, write_video
from masktrail.video.scene import draw_scene

LENGTH = 48
ROUNDS = 3
ENOUGH_SECONDS = 2


def milliseconds(job: Callable[[], object]) -> float:
    """Processor time for one frame, summed over all threads, in the best round."""
    seconds: list[float] = []
    while len(seconds) < ROUNDS and sum(seconds) < ENOUGH_SECONDS:
        start = time.process_time()
        job()
        seconds.append(time.process_time() - start)
    return 1000 * min(seconds) / LENGTH


def read(pictures: Iterable[Picture]) -> None:
    assert sum(1 for _ in pictures) == LENGTH


def read_with_opencv(path: Path, indices: Iterable[int] | None = None) -> None:
    capture = cv2.VideoCapture(str(path))
    for index in indices or range(LENGTH):
        if indices:
            capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB)


def write_overlay(path: Path, scene: list[tuple[Picture, Frame]]) -> None:
    with OverlayWriter(path) as writer:
        for picture, frame in scene:
            writer.write(picture, frame)


def write_tinted_whole_frames(path: Path, scene: list[tuple[Picture, Frame]]) -> None:
    """The usual recipe, through the same encoder: paint full-size masks and blend the whole frame."""

    def tinted(picture: Picture, frame: Frame) -> Picture:
        painted = picture.pixels.copy()
        for instance in frame.instances:
            assert instance.mask is not None
            painted[instance.mask.to_array()] = colour(instance.id)
        return Picture(picture.index, picture.time, cv2.addWeighted(painted, 0.4, picture.pixels, 0.6, 0))

    write_video(path, (tinted(*pair) for pair in scene))


def compare(height: int, folder: Path) -> None:
    scene = list(draw_scene(0, LENGTH, (height, round(height * 8 / 9) * 2)))
    clip, overlay = folder / "clip.mp4", folder / "overlay.mp4"
    write_video(clip, (picture for picture, _ in scene))
    video = open_video(clip)
    jobs = {
        "open and read": (lambda: read(open_video(clip).pictures()), lambda: read_with_opencv(clip)),
        "read backwards": (
            lambda: read(video.pictures_backwards()),
            lambda: read_with_opencv(clip, range(LENGTH)[::-1]),
        ),
        "overlay": (lambda: write_overlay(overlay, scene), lambda: write_tinted_whole_frames(overlay, scene)),
    }
    for name, pair in jobs.items():
        ours, peer = map(milliseconds, pair)
        print(f"{height:>4}p {name:<15} {ours:6.1f} ms a frame, peer {peer:6.1f} ms, {peer / ours:.1f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for argument in sys.argv[1:] or ["480", "1080", "2160"]:
            compare(int(argument), Path(scratch))
