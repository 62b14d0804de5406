"""Two one-core workers against one, and a batch's results against single runs'. Linux only."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
from process import masktrail, run_parts

from masktrail.core import MasktrailError, Span
from masktrail.store import Run
from masktrail.video import open_video, write_video


def cut_clips(data: Path, scratch: Path, count: int, length: int) -> list[Path]:
    """Stretches of one real video, at 640x360."""
    video = open_video(data / "unlabelled" / "junction-rotating.mp4")
    clips = [scratch / f"clip{number}.mp4" for number in range(count)]
    for number, clip in enumerate(clips):
        start = number * (video.length - length) // count
        pictures = video.pictures(Span(start, start + length))
        write_video(clip, (replace(each, pixels=cv2.resize(each.pixels, (640, 360))) for each in pictures))
    return clips


def tracks(run: Path) -> str:
    return (run / "tracks.jsonl").read_text()


def scaling(scratch: Path, clips: list[Path], job: str, *options: str) -> None:
    masktrail(job, clips[0], "-o", scratch / f"{job}-single", *options)
    seconds, outputs = [], [scratch / f"{job}-{workers}" for workers in (1, 2)]
    for workers, output in enumerate(outputs, 1):
        command = "batch", job, *clips, "-o", output, *options, "--workers", workers, "--cores", 1
        seconds.append(masktrail(*command)[0])
        print(f"  {workers} of one core: {seconds[-1]:.1f} s", flush=True)
    print(f"  {seconds[0] / seconds[1]:.2f}x; with nothing left to do, {masktrail(*command)[0]:.1f} s")
    is_same = all(tracks(outputs[0] / clip.stem) == tracks(outputs[1] / clip.stem) for clip in clips)
    is_single = tracks(scratch / f"{job}-single") == tracks(outputs[1] / clips[0].stem)
    print(f"  equal with one worker and two: {is_same}; equal to a single run: {is_single}")


def detect(data: Path, scratch: Path, model: str) -> None:
    scaling(scratch, cut_clips(data, scratch, 10, 150), "detect", "--model", model)


def follow(data: Path, scratch: Path, _: str) -> None:
    scaling(scratch, cut_clips(data, scratch, 4, 100), "follow", "--box", "280,140,360,220")


def kill(data: Path, scratch: Path, model: str) -> None:
    """SIGKILL to a worker in mid-video. The single runs use every core."""
    import psutil

    clips, output = cut_clips(data, scratch, 2, 60), scratch / "killed"
    command = [sys.executable, "-m", "masktrail", "batch", "detect", *clips, "-o", output, "--model", model]
    with subprocess.Popen(command) as batch:
        stored = 0
        while stored < 25 and batch.poll() is None:
            time.sleep(0.1)
            with suppress(MasktrailError), Run.open(output / clips[0].stem) as run:
                stored = len(run)
        for process in psutil.Process(batch.pid).children(recursive=True):
            if any(file.path.endswith(f"{clips[0].stem}/run.sqlite") for file in process.open_files()):
                os.kill(process.pid, signal.SIGKILL)
                print(f"  killed a worker after {stored} frames", flush=True)
    for clip in clips:
        masktrail("detect", clip, "-o", scratch / clip.stem, "--model", model)
        is_same = tracks(scratch / clip.stem) == tracks(output / clip.stem)
        print(f"  {clip.name} equals its single run: {is_same}")


if __name__ == "__main__":
    run_parts(__doc__, {"detect": detect, "follow": follow, "kill": kill}, "aerial")
