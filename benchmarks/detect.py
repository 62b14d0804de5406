"""`masktrail detect` beside its peer, in detect_peer.py. docs/detect.md says how to install that.

python benchmarks/detect.py PART... [--data DIR] [--work DIR]
"""

import argparse
import pickle
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from process import masktrail

from masktrail.core import Clip, Frame, Mask, Picture, Span
from masktrail.detect import DetectSession
from masktrail.detect.tiling import tiles_of
from masktrail.formats import read
from masktrail.metrics import score_mot, score_vis
from masktrail.models.detector import DEFAULT_DETECTOR
from masktrail.models.detector.network import TILE
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.models.sam2.boxes import masks_for_boxes
from masktrail.motion import CameraMotion
from masktrail.runtime import open_runtime
from masktrail.video import open_video, read_image, write_video

VEHICLES = "car", "truck", "bus"
VISDRONE_AS_COCO = {"pedestrian": "person", "people": "person", "van": "car", "motor": "motorcycle"}
CELL = 540, 640


def run_ours(
    video: Path, folder: Path, *options: str, model: str = DEFAULT_DETECTOR
) -> tuple[Clip, float, float]:
    """The run, the command's seconds a frame with start-up and output files, and its peak memory in GB."""
    command = "detect", video, "-o", folder, "--overwrite", "--model", model
    # The models are converted on first use, which is not timed.
    masktrail(*command, "--frames", ":1", "--tile", "0")
    seconds, kib = masktrail(*command, *options)
    [clip] = read(folder)
    return clip, seconds / sum(1 for _ in clip.frames), kib / 1e6


def time_peer(pictures: list[Picture], classes: list[str], tiled: bool) -> float:
    """Seconds a frame in its faster precision. Loading, decoding, tracking and output are not counted."""
    import torch
    from detect_peer import Peer

    from masktrail.runtime.pytorch import has_fast_bfloat16

    peer = Peer(classes, torch.bfloat16 if has_fast_bfloat16(torch.device("cpu")) else torch.float32)
    height, width = size = pictures[0].size
    views = [(0, 0, width, height), *(tiles_of(size, TILE) if tiled else ())]
    peer.masks(pictures[0].pixels, peer.detect(pictures[0].pixels, views[:2]).xyxy[:4])
    seconds = []
    for picture in pictures:
        start = time.perf_counter()
        found = peer.detect(picture.pixels, views)
        peer.masks(picture.pixels, found.xyxy[found.confidence >= 0.9])
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def tracking_figures(truth: Clip, clip: Clip) -> dict[str, float]:
    summary = score_mot([(truth, clip)]).summary
    return {name: round(summary[name], 3) for name in ("HOTA", "IDF1", "MOTA", "IDSW")}


def pets(data: Path, work: Path) -> None:
    """Our scores, and our speed against the peer's."""
    video = data / "pets09/video.avi"
    clip, ours, _ = run_ours(video, work / "pets", "--classes", "person")
    print("ours", tracking_figures(*read(data / "pets09/gt.txt"), clip))
    peer = time_peer(list(open_video(video).pictures(Span(20, None, 45))), ["person"], tiled=False)
    print(f"seconds a frame: ours {ours:.3f}, peer {peer:.3f}, {peer / ours:.1f}x")


def pets_peer(data: Path, work: Path) -> None:
    """The peer's scores with each tracker at its best threshold. Its detections are kept in `work`."""
    import torch
    from detect_peer import THRESHOLDS, TRACKERS, Peer, track

    video, [truth] = open_video(data / "pets09/video.avi"), read(data / "pets09/gt.txt")
    peer, found = Peer(["person"], torch.float32), []
    for picture in video.pictures():
        file = work / f"peer-{picture.index}.pickle"
        if not file.exists():
            file.write_bytes(pickle.dumps(peer.detect(picture.pixels, [(0, 0, *picture.size[::-1])])))
        found.append((picture, pickle.loads(file.read_bytes())))
    for name in TRACKERS:
        runs = {least: list(track(name, least, video.fps, found)) for least in THRESHOLDS}
        scores = {least: tracking_figures(truth, replace(truth, frames=run)) for least, run in runs.items()}
        print(name, *max(scores.items(), key=lambda item: item[1]["HOTA"]), flush=True)


def mosaic(data: Path, across: int, down: int, length: int) -> Iterator[Picture]:
    """Stretches of pets09 side by side: people who walk, and parked cars, at their own size."""
    video, (rows, columns) = open_video(data / "pets09/video.avi"), CELL
    starts = np.linspace(20, 330, across * down).astype(int).tolist()
    for index, cells in enumerate(zip(*(video.pictures(Span(s, s + length)) for s in starts), strict=True)):
        grid = np.array([cell.pixels[:rows, -columns:] for cell in cells]).reshape(down, across, *CELL, 3)
        yield Picture(index, index / video.fps, grid.swapaxes(1, 2).reshape(down * rows, -1, 3))


def tiled(data: Path, work: Path, across: int, down: int, length: int) -> None:
    video = work / f"mosaic-{across}.mp4"
    write_video(video, mosaic(data, across, down, length))
    clip, ours, memory = run_ours(video, work / video.stem, "--classes", "person,car,truck")
    objects = statistics.mean(len(frame.instances) for frame in clip.frames)
    peer = time_peer([open_video(video).picture(length // 2)], ["person", "car", "truck"], tiled=True)
    print(f"{objects:.0f} objects a frame, {memory:.2f} GB")
    print(f"seconds a frame: ours {ours:.2f}, peer {peer:.2f}, {peer / ours:.1f}x")


def still_ap(truths: list[Clip], classes: list[str], tile: int | None, agnostic: bool) -> None:
    session, pairs = DetectSession(classes=classes, min_score=0.1, stills=True, tile=tile), []
    for truth in truths:
        frame = replace(session.step(read_image(truth.media)), index=next(iter(truth.frames)).index)
        pairs.append((truth, replace(truth, frames=[frame])))
    scores = score_vis(pairs, classes=() if agnostic else classes, class_agnostic=agnostic)
    print(f"box AP50 {scores.summary['AP50']:.3f}")


def visdrone(data: Path, work: Path, tile: int | None = None) -> None:
    """The mean over the classes that COCO has too."""

    def renamed(frame: Frame) -> Frame:
        instances = (
            replace(item, label=VISDRONE_AS_COCO.get(item.label, item.label)) for item in frame.instances
        )
        return replace(frame, instances=tuple(instances))

    clips = read(data / "visdrone-stills")
    truths = [replace(clip, frames=[*map(renamed, clip.frames)], categories={}) for clip in clips]
    still_ap(truths, ["person", "bicycle", "motorcycle", *VEHICLES], tile, agnostic=False)


def aerial(data: Path, work: Path, tile: int | None = None) -> None:
    """All vehicles as one class."""
    still_ap(
        [clip for clip in read(data / "aerial-cars") if clip.split == "val"], [*VEHICLES], tile, agnostic=True
    )


def masks(data: Path, work: Path) -> None:
    """Mean IoU with COCO's polygons, given their boxes, on 24 images."""
    import torch
    from detect_peer import Peer

    clips = [clip for clip in read(data / "coco-100/annotations/instances_train2017.json") if clip.media][:24]
    ours, peer = Sam2(DEFAULT_MODEL, open_runtime()), Peer([], torch.bfloat16)
    overlaps = []
    for clip in clips:
        pixels, true = (
            read_image(clip.media),
            [i for frame in clip.frames for i in frame.instances if not i.crowd],
        )
        boxes = np.array([item.box for item in true])
        drawn = zip(true, masks_for_boxes(ours, pixels, boxes), peer.masks(pixels, boxes), strict=True)
        overlaps += [
            (item.mask.iou(mask), item.mask.iou(Mask.from_array(array))) for item, mask, array in drawn
        ]
    print(len(overlaps), "objects; ours and the peer's:", np.mean(overlaps, 0).round(3))


def camera(data: Path, work: Path) -> None:
    motion, seconds = CameraMotion(), []
    for picture in open_video(data / "unlabelled/junction-rotating.mp4").pictures():
        pixels = cv2.resize(picture.pixels, (1920, 1080))
        start = time.perf_counter()
        motion.step(pixels)
        seconds.append(time.perf_counter() - start)
    print(
        "camera motion at 1080p, median and 99th percentile in ms:",
        (1000 * np.quantile(seconds, [0.5, 0.99])).round(1),
    )


PARTS = {
    "pets": pets,
    "pets-peer": pets_peer,
    "1080p": partial(tiled, across=3, down=2, length=60),
    "4k": partial(tiled, across=6, down=4, length=30),
    "visdrone": visdrone,
    "visdrone-untiled": partial(visdrone, tile=0),
    "aerial": aerial,
    "aerial-untiled": partial(aerial, tile=0),
    "masks": masks,
    "camera": camera,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, help="keep runs and the peer's detections in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            print(part, flush=True)
            PARTS[part](arguments.data, arguments.work or Path(scratch))
