"""HT-VIS's scores on stills, and its speed. Run it on an idle machine.

python benchmarks/ht_vis.py PART... [--model NAME|DIR] [--data DIR]
"""

import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import cv2
import numpy as np
from detect import run_ours
from process import run_parts
from scipy.optimize import linear_sum_assignment

from masktrail.core import Clip, Picture, Span
from masktrail.core.boxes import box_iou
from masktrail.detect import DetectSession
from masktrail.formats import read
from masktrail.metrics import score_vis
from masktrail.models.folder import find_trained
from masktrail.models.ht_vis import HtVis
from masktrail.runtime import open_runtime
from masktrail.train import Options, Sources, train
from masktrail.video import open_video, read_image, write_video


def stills(truths: list[Clip], model: str, zoom: float = 1) -> str:
    """All vehicles as one class: box AP50, and F1 at the model's own threshold."""
    session, pairs, counts = DetectSession(model=model, min_score=0.05, stills=True), [], np.zeros(3)
    threshold = find_trained(model, "ht-vis").config["settings"]["min_score"]
    for truth in truths:
        [wanted] = truth.frames
        pixels = cv2.resize(read_image(truth.media), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        found = [
            replace(i, box=tuple(np.divide(i.box, zoom)), mask=None) for i in session.step(pixels).instances
        ]
        pairs.append((truth, replace(truth, frames=[replace(wanted, instances=tuple(found))])))
        strong = np.reshape([item.box for item in found if item.score >= threshold], (-1, 1, 4))
        close = box_iou(strong, [item.box for item in wanted.instances]) >= 0.5
        counts += close[linear_sum_assignment(-1 * close)].sum(), *close.shape
    ap50 = score_vis(pairs, class_agnostic=True, max_tracks=500).summary["AP50"]
    precision, recall = counts[0] / counts[1:]
    f1 = 2 * counts[0] / counts[1:].sum()
    return f"AP50 {ap50:.3f}, F1 {f1:.3f} (precision {precision:.2f}, recall {recall:.2f})"


def val(data: Path, work: Path, model: str) -> None:
    print(" ", stills([clip for clip in read(data / "aerial-cars") if clip.split == "val"], model))


def unseen(data: Path, work: Path, model: str) -> None:
    """The street that `aerial` was not trained on, at several scales."""
    truths = [clip for clip in read(data / "aerial-cars") if "MunichStreet02" in clip.name]
    for zoom in 1, 0.6, 2:
        print(f"  at {zoom}x:", stills(truths, model, zoom), flush=True)


def junction(data: Path, work: Path, size: tuple[int, int], length: int | None) -> Path:
    pictures = open_video(data / "unlabelled/junction-rotating.mp4").pictures(Span(0, length))
    resized = (
        Picture(p.index, p.time, cv2.resize(p.pixels, size, interpolation=cv2.INTER_AREA)) for p in pictures
    )
    write_video(work / "junction.mp4", resized)
    return work / "junction.mp4"


def speed(data: Path, work: Path, model: str) -> None:
    """The whole command, with start-up, decoding and the default files."""
    for size, length in ((640, 360), None), ((1920, 1080), 60):
        video = junction(data, work, size, length)
        for options in ("--interval", "0"), ():
            clip, seconds, memory = run_ours(video, work / "run", *options, model=model)
            objects = fmean(len(frame.instances) for frame in clip.frames)
            print(
                f"  {size} {options}: {1 / seconds:.1f} frames/s, {objects:.0f} objects, {memory:.2f} GB",
                flush=True,
            )


def modules(data: Path, work: Path, model: str) -> None:
    """The network alone at 640x360, in turns with and without its two modules. Weights do not matter here."""
    pixels, runtime = open_video(junction(data, work, (640, 360), 1)).picture(0).pixels, open_runtime()
    rows = {
        "baseline": {"compensation": "none", "memory": False},
        "shoc": {"compensation": "shoc"},
        "phoc": {},
    }
    for size in "lite", "paper":
        finders, seconds = {}, {name: [] for name in rows}
        for name, changes in rows.items():
            options = Options(size, settings={**changes, "pretrained": "none"}, steps=0, overwrite=True)
            trained = train(
                "ht-vis", Sources(data / "schoolgirls/masks", labels="complete"), work / name, options
            )
            detector = replace(HtVis.open(find_trained(trained.folder, "ht-vis"), runtime), weakest=1)
            finders[name] = trained.parameters, detector.find(pixels).find_next or detector.find
        for _ in range(15):
            for name, (_, find) in finders.items():
                start = time.perf_counter()
                find(pixels)
                seconds[name].append(time.perf_counter() - start)
        for name, (parameters, _) in finders.items():
            own, base = median(seconds[name]), median(seconds["baseline"])
            print(
                f"  {size} {name}: {parameters / 1e6:.1f} M, {1000 * own:.0f} ms, {base / own:.2f}x",
                flush=True,
            )


PARTS = {"val": val, "unseen": unseen, "speed": speed, "modules": modules}

if __name__ == "__main__":
    run_parts(__doc__, PARTS, "aerial")
