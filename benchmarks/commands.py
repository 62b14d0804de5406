"""Every command and Python entry, on a small and a large input. It prints the tables of docs/speed.md.

Run `python benchmarks/commands.py FOLDER [NAME...]`. The inputs are made in FOLDER, 250 MB of them, and kept.
Each NAME chooses the rows that begin with it. Models should have been converted by an earlier run.
"""

import argparse
import subprocess
import sys
import time
from collections import deque
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import av
import cv2
import numpy as np
from process import masktrail

from masktrail import formats
from masktrail.core import Clip, Frame, Instance, Mask, Span
from masktrail.detect import detect_frames
from masktrail.follow import Prompt, follow_frames
from masktrail.store import Run
from masktrail.video import open_video

FPS, OBJECTS, FRAMES_RUN = 30, 10, 10


@dataclass(frozen=True)
class Input:
    """A second of real footage played over and over, and drawn masks for every frame."""

    folder: Path
    size: tuple[int, int]
    length: int

    @property
    def video(self) -> Path:
        return self.folder / "video.mp4"

    @property
    def last(self) -> Span:
        return Span(self.length - FRAMES_RUN)

    @property
    def box(self) -> tuple[int, ...]:
        return tuple(round(side * self.size[0]) for side in (0.8, 0.4, 0.95, 0.5))

    def make(self, source: Path) -> None:
        self.folder.mkdir(parents=True)
        self._film(source)
        clip = Clip("video", [self._frame(index) for index in range(self.length)], self.folder, self.video)
        formats.write(clip, "run", self.folder / "run")
        formats.write(clip, "jsonl", self.folder / "masks.jsonl")
        formats.write(clip, "mot", self.folder / "video.txt")
        # Labels of a few frames far apart, as people make them.
        sparse = replace(clip, frames=clip.frames[:: self.length // FRAMES_RUN])
        formats.write(sparse, "run", self.folder / "sparse")

    def _film(self, source: Path) -> None:
        with av.open(self.video, "w") as container:
            stream = container.add_stream("libx264", FPS, options={"preset": "veryfast", "crf": "24"})
            stream.height, stream.width = self.size
            packets = []
            for picture in open_video(source).pictures(Span(60, 60 + FPS)):
                packets += stream.encode(
                    av.VideoFrame.from_ndarray(cv2.resize(picture.pixels, self.size[::-1]))
                )
            packets += stream.encode()
            for start in range(0, self.length, FPS):
                for packet in packets:
                    copy = av.Packet(bytes(packet))
                    copy.stream, copy.time_base, copy.duration = stream, Fraction(1, FPS), 1
                    copy.pts, copy.dts, copy.is_keyframe = (
                        packet.pts + start,
                        packet.dts + start,
                        packet.is_keyframe,
                    )
                    container.mux(copy)

    def _frame(self, index: int) -> Frame:
        side, instances = self.size[0] // 20, []
        disc = cv2.circle(np.zeros((side, side), np.uint8), (side // 2,) * 2, side // 2, 1, -1)
        for row in range(OBJECTS):
            mask = Mask.from_crop(disc, index * (row + 1) % (self.size[1] - side), 2 * row * side, self.size)
            instances.append(Instance(row + 1, mask.box, mask, "car"))
        return Frame(index, tuple(instances), self.size, index / FPS)


def commands(given: Input) -> dict[str, list[object]]:
    """OUT stands for a new path."""
    video, run, sparse = given.video, given.folder / "run", given.folder / "sparse"
    masks, boxes = given.folder / "masks.jsonl", given.folder / "video.txt"
    part, box = ["-o", "OUT", "--frames", given.last], ",".join(map(str, given.box))
    return {
        "follow": ["follow", video, *part, "--box", box],
        "detect": ["detect", video, *part, "--classes", "car", "--tile", 0],
        "detect --model aerial": ["detect", video, *part, "--model", "aerial"],
        "batch detect --model aerial": ["batch", "detect", video, *part, "--model", "aerial"],
        "train ht-vis --steps 1": ["train", "ht-vis", "--data", sparse, "-o", "OUT", "--steps", 1],
        "export aerial": ["export", "aerial", "--to", "onnx", "--clip", video, "--frames", ":2", "-o", "OUT"],
        "info": ["info", run],
        "convert --to run": ["convert", masks, "--to", "run", "-o", "OUT"],
        "convert --to jsonl": ["convert", run, "--to", "jsonl", "-o", "OUT"],
        "convert --to coco": ["convert", run, "--to", "coco", "-o", "OUT.json"],
        "convert --to csv, from MOT": ["convert", boxes, "--to", "csv", "-o", "OUT"],
        "convert --to yolo, 10 frames far apart": ["convert", sparse, "--to", "yolo", "-o", "OUT"],
        "convert --to overlay, the same": ["convert", sparse, "--to", "overlay", "-o", "OUT"],
        "eval vos": ["eval", "vos", "--gt", masks, "--pred", run],
        "eval vis": ["eval", "vis", "--gt", masks, "--pred", run],
        "eval mot": ["eval", "mot", "--gt", boxes, "--pred", run],
    }


def time_command(arguments: list[object]) -> str:
    with TemporaryDirectory() as scratch:
        seconds, memory = masktrail(*(str(each).replace("OUT", f"{scratch}/out") for each in arguments))
    # A batch's memory is in other processes.
    return f"{seconds:.1f} s" + f", {memory / 1024:.0f} MB" * (arguments[0] != "batch")


def time_studio(given: Input) -> str:
    """Until its page is served."""
    with TemporaryDirectory() as scratch:
        command = "-u", "-m", "masktrail", "studio", given.video, "-o", f"{scratch}/run", "--no-browser"
        start = time.perf_counter()
        with subprocess.Popen([sys.executable, *command, "--port", "0"], stdout=subprocess.PIPE) as studio:
            try:
                build_opener(ProxyHandler({})).open(studio.stdout.readline().split()[-1].decode()).close()
                return f"{time.perf_counter() - start:.1f} s"
            finally:
                studio.kill()


def calls(given: Input) -> dict[str, object]:
    video, prompts = open_video(given.video), [Prompt(1, box=given.box)]

    def stored() -> None:
        with Run.open(given.folder / "run") as run:
            deque(run.frames(), 0)

    return {
        "open_video": lambda: open_video(given.video),
        "Video.picture, the last": lambda: video.picture(given.length - 1),
        "Video.pictures, 60": lambda: deque(video.pictures(Span(0, 60)), 0),
        "Video.pictures_backwards, 60": lambda: deque(video.pictures_backwards(Span(0, 60)), 0),
        "follow_frames": lambda: deque(follow_frames(given.video, prompts, frames=given.last), 0),
        "detect_frames, aerial": lambda: deque(
            detect_frames(given.video, frames=given.last, model="aerial"), 0
        ),
        "Run.frames": stored,
        "formats.read, jsonl": lambda: deque(formats.read(given.folder / "masks.jsonl")[0].frames, 0),
    }


def time_call(call) -> str:
    start = time.perf_counter()
    call()
    return f"{time.perf_counter() - start:.2f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    inputs = (
        Input(options.folder / "small", (360, 640), 90),
        Input(options.folder / "large", (2160, 3840), 9000),
    )
    for each in inputs:
        if not each.folder.exists():
            each.make(options.data / "unlabelled" / "junction-rotating.mp4")
    for timer, jobs in (
        (time_command, commands),
        (time_studio, lambda given: {"studio": given}),
        (time_call, calls),
    ):
        small, large = map(jobs, inputs)
        for name in (name for name in small if name.startswith(tuple(options.names))):
            print(f"| `{name}` | {timer(small[name])} | {timer(large[name])} |", flush=True)
