"""`masktrail follow` beside its peer, in reference.py. Run it on an idle machine. Linux only.

python benchmarks/follow.py PART... [--preset NAME]... [--data DIR]
"""

import argparse
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import plain
from lookalikes.scenes import swarm
from process import masktrail

from masktrail.core import Clip, Picture, Span
from masktrail.follow import FollowSession, Prompt
from masktrail.formats import read, read_mask_image
from masktrail.metrics import score_mot, score_vos
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.video import open_video, write_video
from masktrail.video.scene import draw_scene

MEMORY_FULL = 8
_STRETCH = Span(40, 65)
_PARTS = "davis", "schoolgirls", "drones", "pets", "stretch", "swarm", "memory", "start", "runtimes"


class Benchmark:
    def __init__(self, data: Path, work: Path, preset: str) -> None:
        self.data, self.work, self.preset = data, work, preset

    def follow(self, video: Path, *options: object) -> tuple[float, int]:
        return masktrail(
            "follow", video, "-o", self.work / "run", "--overwrite", "--preset", self.preset, *options
        )

    def timed(self, video: Path, *prompts: object) -> tuple[Clip, float]:
        """The run, and its seconds a frame once memory is full, with decoding and the default files."""
        short, _ = self.follow(video, *prompts, "--frames", f":{MEMORY_FULL}")
        whole, _ = self.follow(video, *prompts)
        [clip] = read(self.work / "run")
        return clip, (whole - short) / (open_video(video).length - MEMORY_FULL)

    def scored(self, cases: list[tuple[Path, Path, list[object]]], measure: str) -> float:
        """Each case is a video, its truth and its prompts. Gives the mean seconds a frame."""
        rows = []
        for video, truth, prompts in cases:
            clip, seconds = self.timed(video, *prompts)
            rows.append((100 * score_vos([(read(truth)[0], clip)]).summary[measure], seconds))
            print(f"  {video.stem:20} {measure} {rows[-1][0]:5.1f}  {seconds:.3f} s a frame", flush=True)
        score, seconds = map(fmean, zip(*rows, strict=True))
        print(f"  {'mean':20} {measure} {score:5.1f}  {seconds:.3f} s a frame")
        return seconds

    def davis(self) -> None:
        cases = [
            (self.data / "davis/JPEGImages/480p" / masks.name, masks, ["--mask", masks / "00000.png"])
            for masks in sorted((self.data / "davis/Annotations/480p").iterdir())
        ]
        seconds = self.scored(cases, "J&F-Mean")
        print(f"  {reference_seconds(self.data) / seconds:.1f} times the reference's speed")

    def schoolgirls(self) -> None:
        folder = self.data / "schoolgirls"
        self.scored(
            [(folder / "video.mp4", folder / "masks", ["--mask", folder / "masks/00000.png"])], "J&F-Mean"
        )

    def drones(self) -> None:
        """Against true boxes, J is the IoU of boxes."""
        files = sorted((self.data / "drone-targets").glob("*.txt"))
        self.scored(
            [(file.with_suffix(".mp4"), file, ["--prompts", file, "--first"]) for file in files], "J-Mean"
        )

    def pets(self) -> None:
        """Each person from their first box, forwards and backwards."""
        truth = self.data / "pets09/gt.txt"
        seconds, _ = self.follow(truth.with_name("video.avi"), "--prompts", truth, "--first")
        print(" ", score_mot([(read(truth)[0], read(self.work / "run")[0])]).summary, f"{seconds:.0f} s")

    def stretch(self) -> None:
        """The people of one frame of PETS, through their first crossings, beside SAM 2.1 as published."""
        truth = read(self.data / "pets09/gt.txt")[0]
        labelled = [frame for frame in truth.frames if frame.index in _STRETCH]
        prompts = [Prompt(item.id, box=item.box) for item in labelled[0].instances]
        ids = {prompt.id for prompt in prompts}
        labelled = [replace(f, instances=tuple(i for i in f.instances if i.id in ids)) for f in labelled]
        pictures = list(open_video(self.data / "pets09/video.avi").pictures(_STRETCH))
        session = FollowSession(preset=self.preset)
        ours = [session.step(item, prompts if item is pictures[0] else []) for item in pictures]
        masks = {item.id: item.mask for item in ours[0].instances}
        theirs = list(plain.follow(Sam2(DEFAULT_MODEL, session.runtime), pictures, masks))
        for name, frames in ("ours", ours), ("reference", theirs):
            pair = replace(truth, frames=labelled), replace(truth, frames=frames)
            print(f"  {name}, {len(ids)} people:", score_mot([pair]).summary)

    def swarm(self) -> None:
        """16 small objects in 1080p, from their boxes."""
        pictures, truth = zip(*swarm(32), strict=True)
        write_video(video := self.work / "swarm.mp4", pictures)
        boxes = [part for item in truth[0].instances for part in ("--box", ",".join(map(str, item.box)))]
        clip, seconds = self.timed(video, *boxes)
        score = 100 * score_vos([(replace(clip, frames=truth), clip)]).summary["J&F-Mean"]
        print(f"  J&F {score:.1f}  {seconds:.3f} s a frame", flush=True)
        print(f"  {reference_swarm_seconds() / seconds:.1f} times the reference's speed")

    def memory(self) -> None:
        """The demo clip, played to and fro."""
        pictures, truth = zip(*draw_scene(length=20), strict=True)
        for width, height, length in (854, 480, 40), (854, 480, 400), (3840, 2160, 20), (3840, 2160, 200):
            frames = [cv2.resize(picture.pixels, (width, height)) for picture in (*pictures, *pictures[::-1])]
            video = self.work / "clip.mp4"
            write_video(video, (Picture(index, index / 24, frames[index % 40]) for index in range(length)))
            box = np.multiply(truth[0].instances[0].box, [width / 854, height / 480] * 2)
            seconds, peak = self.follow(video, "--box", ",".join(map(str, box)))
            print(f"  {width}x{height}, {length} frames: {peak / 1e6:.2f} GB, {seconds:.1f} s", flush=True)

    def start(self) -> None:
        video = self.data / "drone-targets/person12.mp4"
        first = min(self.follow(video, "--box", "490,235,524,320", "--frames", ":2")[0] for _ in range(3))
        print(f"  --help {masktrail('--help', repeats=5)[0]:.2f} s; two frames {first:.1f} s")

    def runtimes(self) -> None:
        """The session alone, on decoded frames."""
        pictures, mask = first_davis_frames(self.data, 24)
        for device in "cpu", "torch-cpu":
            session, seconds = FollowSession(preset=self.preset, device=device), []
            for picture in pictures:
                start = time.perf_counter()
                session.step(picture, [] if picture.index else [Prompt(1, mask=mask)])
                seconds.append(time.perf_counter() - start)
            print(f"  {session.runtime.description}: {median(seconds[MEMORY_FULL:]):.3f} s a frame")


def first_davis_frames(data: Path, count: int):
    pictures = list(open_video(data / "davis/JPEGImages/480p/blackswan").pictures(Span(0, count)))
    return pictures, read_mask_image(data / "davis/Annotations/480p/blackswan/00000.png")[1]


@cache
def reference_seconds(data: Path) -> float:
    """Its cost does not depend on what a frame shows, so one clip stands for all."""
    import reference

    pictures, mask = first_davis_frames(data, reference.MEMORY_FULL + 5)
    return reference.seconds_a_frame([picture.pixels for picture in pictures], [mask.to_array()])


@cache
def reference_swarm_seconds() -> float:
    import reference

    pictures, truth = zip(*swarm(reference.MEMORY_FULL + 1), strict=True)
    masks = [item.mask.to_array() for item in truth[0].instances]
    return reference.seconds_a_frame([picture.pixels for picture in pictures], masks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=_PARTS)
    parser.add_argument("--preset", action="append")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    arguments = parser.parse_args()
    FollowSession()  # The model is converted on first use, which is not timed.
    for preset in arguments.preset or ["balanced"]:
        for part in arguments.parts:
            print(f"{part}, {preset}", flush=True)
            with TemporaryDirectory() as work:
                getattr(Benchmark(arguments.data, Path(work), preset), part)()


if __name__ == "__main__":
    main()
