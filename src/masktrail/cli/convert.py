"""`masktrail convert` and `masktrail info`: labels in any format."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

import typer

from masktrail.cli.options import Device
from masktrail.cli.progress import progress_bar, several

Source = Annotated[Path, typer.Argument(metavar="SOURCE", help="A run, or a file or folder of labels.")]
From = Annotated[
    str | None, typer.Option("--from", metavar="FORMAT", help="Only needed if the layout is ambiguous.")
]
Footage = Annotated[
    Path | None, typer.Option("--video", help="The footage, if the labels do not lead to it.")
]
Like = Annotated[
    Path | None, typer.Option(help="Ground truth, whose ids for videos, images and classes results refer to.")
]

_COLUMNS = "class", "objects", "instances", "small", "medium", "large", "masks", "model-labelled", "crowds"
_MOST_SIZES = 3


def convert(
    source: Source,
    target: Annotated[str, typer.Option("--to", metavar="FORMAT", help="The format to write.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A file, a folder or a .zip.")],
    format: From = None,
    video: Footage = None,
    like: Like = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier output.")] = False,
    add_masks: Annotated[
        bool, typer.Option("--add-masks", help="Have SAM 2.1 draw a mask in each box that has none.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Write labels in another format.

    \b
    Read and written: run, jsonl, davis, youtube-vos, youtube-vis,
      youtube-vis-results, coco, coco-results, yolo, yolo-boxes, mot, mots,
      labelme, cvat
    Only read: visdrone-det, visdrone-mot, sot
    Only written: csv, cutouts, overlay
    """
    from masktrail.formats import WRITABLE, read, write
    from masktrail.formats.registry import chosen

    target = chosen(target, WRITABLE)
    clips = read(source, format, like=read(like) if like else None, media=video)
    with progress_bar(resumable=False) as progress:
        if add_masks:
            from masktrail import detect

            clips = detect.add_masks(clips, device=device, progress=progress)
        written = write(clips, target, output, overwrite=overwrite)
    print(f"wrote {several(len(clips), 'image' if clips[0].still else 'video')} as {target} to {written}")


def info(
    source: Source,
    format: From = None,
    video: Footage = None,
    like: Like = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Count the videos, frames and instances of a labelled set, by class and size."""
    from masktrail.formats import read, summarise
    from masktrail.formats.columns import in_columns
    from masktrail.formats.reading import recognise_and_read

    format, clips = recognise_and_read(source, format, read(like) if like else None, video)
    contents = summarise(clips)
    if as_json:
        print(json.dumps({"format": format} | asdict(contents), indent=2))
        return
    amounts = {
        "video": contents.videos,
        "image": contents.images,
        "frame": contents.videos and contents.frames,
    }
    counts = [several(count, noun) for noun, count in amounts.items() if count]
    print(f"{source}: {format}, {', '.join(counts)}, {several(contents.total.instances, 'instance')}")
    if len(contents.splits) > 1:
        print("splits:", ", ".join(f"{name} {count}" for name, count in contents.splits.items()))
    if sizes := list(contents.frame_sizes):
        more = f" and {len(sizes) - _MOST_SIZES} more" if len(sizes) > _MOST_SIZES else ""
        print(f"frame size: {', '.join(sizes[:_MOST_SIZES])}{more}")
    tallies = [*contents.classes.items(), ("all", contents.total)]
    rows = [[name, *map(str, astuple(tally))] for name, tally in tallies]
    print("", *in_columns([_COLUMNS, *rows]), sep="\n")
    print("\nsmall is under 32x32 pixels in area, and large is 96x96 or more")
