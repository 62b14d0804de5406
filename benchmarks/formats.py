"""Time and memory of every format at 1x and 10x, and conversions beside supervision's.

Run `python benchmarks/formats.py DATA`, where DATA holds `kitti-mots-masks`, `coco-100` and `aerial-cars`.
Each measurement is a process of its own, so that its peak memory is its own. Imports are not timed.
"""

import resource
import shutil
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from masktrail.formats import read, summarise, write
from masktrail.formats.registry import FORMATS

SCALED = "jsonl run davis youtube-vis coco yolo mot mots labelme cvat"
REPEATS = 3


def alone(job, *arguments):
    """Seconds, and megabytes of peak memory above that at the start."""
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(measured, job, *arguments).result()


def measured(job, *arguments):
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, perf_counter()
    job(*arguments)
    return perf_counter() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def convert(source, format, out):
    write(read(source), format, out)


def count(source):
    summarise(read(source))


def repeat(source, times, out):
    """One video that plays the source's labels `times` times over."""
    [clip] = read(source)
    frames = list(clip.frames) * times
    write(replace(clip, frames=[replace(frame, index=n) for n, frame in enumerate(frames)]), "jsonl", out)


def scaling(data, scratch):
    sources = [scratch / f"{times}.jsonl" for times in (1, 10)]
    for source in sources:
        alone(repeat, data / "kitti-mots-masks" / "0002.txt", int(source.stem), source)
    print("| Format | From jsonl, 1x | 10x | Read, 1x | 10x |\n|---|---|---|---|---|")
    for format in SCALED.split():
        FORMATS[format].module  # noqa: B018
        outs = [scratch / f"{format}-{source.stem}" for source in sources]
        costs = [alone(convert, source, format, out) for source, out in zip(sources, outs, strict=True)]
        costs += [alone(count, out) for out in outs]
        print(f"| `{format}` |", " | ".join(f"{time:.2f} s, {memory:.0f} MB" for time, memory in costs), "|")


def beside_supervision(data, scratch):
    from supervision import DetectionDataset

    warnings.simplefilter("ignore")  # The import has put a filter of its own first.
    coco, cars, out = data / "coco-100", data / "aerial-cars", scratch / "out"
    labels = coco / "annotations" / "instances_val2017.json"

    def their_yolo():
        dataset = DetectionDataset.from_coco(str(coco / "val2017"), str(labels), force_masks=True)
        dataset.as_yolo(str(out / "images"), str(out / "labels"), str(out / "data.yaml"))

    def their_coco():
        paths = cars / "images" / "train", cars / "labels" / "train", cars / "data.yaml"
        DetectionDataset.from_yolo(*map(str, paths)).as_coco(str(out / "images"), str(out / "coco.json"))

    jobs = {
        "COCO polygons to YOLO, 50 images": (lambda: convert(labels, "yolo", out), their_yolo),
        "YOLO boxes to COCO, 83 images": (
            lambda: convert(cars / "labels" / "train", "coco", out),
            their_coco,
        ),
    }
    print("\n| Job | masktrail | supervision | Ratio |\n|---|---|---|---|")
    for name, pair in jobs.items():
        times = [[], []]
        for side in [0, 1] * REPEATS:
            times[side].append(measured(pair[side])[0])
            shutil.rmtree(out)
        ours, theirs = map(min, times)
        print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        scaling(Path(sys.argv[1]), Path(folder))
        beside_supervision(Path(sys.argv[1]), Path(folder))
