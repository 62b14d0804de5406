"""`masktrail export`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from masktrail.cli import options
from masktrail.cli.follow import typed_prompt
from masktrail.cli.progress import progress_bar, several
from masktrail.core import MasktrailError, Size, Span

if TYPE_CHECKING:
    from masktrail.export import Report


def export(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help=f"aerial, a trained folder, or a SAM 2.1 such as {options.SAM}."
        ),
    ],
    to: Annotated[str, typer.Option(metavar="onnx|openvino", help="The format.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the export.")],
    size: Annotated[
        str | None,
        typer.Option(metavar="WxH", help="The frames that the graphs are shaped for.  [default: 640x360]"),
    ] = None,
    clip: Annotated[
        str | None, typer.Option(metavar="VIDEO", help="Footage to shape, check and calibrate the export on.")
    ] = None,
    frames: Annotated[str, typer.Option(metavar="START:STOP[:STEP]", help="The part of the clip.")] = "0:60",
    stills: Annotated[
        bool, typer.Option("--stills", help="The clip is a folder of unrelated photos.")
    ] = False,
    box: Annotated[
        list[str] | None,
        typer.Option(metavar="[FRAME:]X0,Y0,X1,Y1", help="An object to follow in the clip. Repeatable."),
    ] = None,
    prompts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="What to follow in the clip: prompts, masks or labels."),
    ] = None,
    int8: Annotated[bool, typer.Option("--int8", help="Quantise, calibrated on the clip.")] = False,
    gt: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The clip's true labels, to measure what int8 costs.")
    ] = None,
    settings: options.Settings = None,
    masks_only: Annotated[
        bool,
        typer.Option(
            "--masks-only", help="Leave out the SAM 2.1 that shape-and-motion needs for a box or click."
        ),
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing export.")] = False,
) -> None:
    """Make a folder that detect or follow runs without torch."""
    from masktrail import export as exporting

    if box and prompts:
        raise MasktrailError("choose one of --box and --prompts")
    boxes = [typed_prompt(id_, "--box", text) for id_, text in enumerate(box or (), 1)]
    trial = exporting.Trial(
        clip, Span.parse(frames), prompts or boxes, gt, stills, _size(size) if size else None
    )
    with progress_bar(resumable=False) as progress:
        report = exporting.export(
            model,
            output,
            to,
            trial=trial,
            int8=int8,
            settings=options.settings_of(settings),
            outliner=not masks_only,
            overwrite=overwrite,
            progress=progress,
        )
    _show(report, clip or "a drawn clip")


def _size(text: str) -> Size:
    if match := re.fullmatch(r"\s*([0-9]{1,6})\s*[xX]\s*([0-9]{1,6})\s*", text):
        return int(match[2]), int(match[1])
    raise MasktrailError(f"--size {text!r} is not of the form WIDTHxHEIGHT")


def _show(report: "Report", clip: str) -> None:
    typer.echo("Relative difference from PyTorch in float32:")
    for step, error in report.differences.items():
        typer.echo(f"  {step:<18}{error:.1e}")
    run, cost = report.agreement, report.cost
    where = f"{several(run.frames, 'frame')} of {clip}"
    if cost:
        truth = "the labels" if cost.labelled else "float32's result"
        typer.echo(
            f"int8 costs {cost.float32 - cost.int8:z.1f} points of {cost.measure} against {truth} "
            f"in {where}: {cost.int8:.1f}, from {cost.float32:.1f}"
        )
        if not cost.labelled:
            typer.echo("That counts every change as a loss. To score against true labels, add --gt.")
    elif run.masks:
        ids = "the same ids" if run.same_ids else "other ids"
        typer.echo(f"In {where}: {ids} as in PyTorch, and a mask IoU of {run.iou:.4f}")
    else:
        typer.echo(f"The model finds nothing in {where}. To compare whole runs, give a --clip with objects.")
    typer.echo(f"  {report.folder}")
