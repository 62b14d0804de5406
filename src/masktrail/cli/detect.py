"""`masktrail detect`."""

from typing import Annotated

import typer

from masktrail.cli import options
from masktrail.cli.progress import progress_bar, show_summary
from masktrail.core import MasktrailError, Span


def detect(
    video: options.Source,
    output: options.Folder,
    classes: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="What to look for.  [default: every class]")
    ] = None,
    min_score: Annotated[
        float | None,
        typer.Option(metavar="S", help="Weaker detections start no track.  [default: the model's own]"),
    ] = None,
    stills: Annotated[bool, typer.Option("--stills", help="The images are unrelated photos.")] = False,
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME:]X0,Y0,X1,Y1", help="Count what crosses this line. Repeatable."),
    ] = None,
    zone: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME:]X,Y,X,Y...", help="Count visits to this box or polygon. Repeatable."),
    ] = None,
    tile: Annotated[
        int | None,
        typer.Option(metavar="PIXELS", help="The side of tiles, or 0 for none.  [default: where needed]"),
    ] = None,
    interval: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="The most between runs of the detector; 0 for every frame.  [default: 0.2, tiled 0.5]",
        ),
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME|DIR", help="aerial, a Hugging Face Hub name, or a folder.")
    ] = "facebook/detr-resnet-50",
    mask_model: options.Model = "facebook/sam2.1-hiera-tiny",
    settings: options.Settings = None,
    association: Annotated[
        str, typer.Option(metavar="motion|paper", help="paper is the HT-VIS paper's rule, for such a model.")
    ] = "motion",
    explain: options.Explain = False,
    frames: options.Frames = ":",
    formats: options.Formats = None,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find, outline and track every object of some classes."""
    from masktrail.detect import Line, Zone, detect_to_run

    draw = options.explainer(explain, model, "ht-vis", device)
    with progress_bar() as progress:
        summary = detect_to_run(
            video,
            options.output_of(output, formats, resume, overwrite),
            frames=Span.parse(frames),
            lines=[Line(*_points_and_name(text)) for text in line or ()],
            zones=[Zone(*_points_and_name(text)) for text in zone or ()],
            progress=progress,
            classes=classes,
            min_score=min_score,
            stills=stills,
            tile=tile,
            interval=interval,
            model=model,
            mask_model=mask_model,
            settings=options.settings_of(settings),
            association=association,
            device=device,
        )
    show_summary(summary)
    draw(summary.folder)
    for name, ways in summary.counts.items():
        typer.echo(name)
        for way, counts in ways.items():
            by_class = ", ".join(f"{label}: {count}" for label, count in counts.items())
            typer.echo(f"  {way} {sum(counts.values())}" + (f" ({by_class})" if counts else ""))
    if summary.advice:
        typer.echo(summary.advice)


def _points_and_name(text: str) -> tuple[list[float], str]:
    name, _, numbers = text.rpartition(":")
    try:
        return [float(number) for number in numbers.replace(",", " ").split()], name.strip()
    except ValueError:
        raise MasktrailError(f"{text!r} is not of the form [NAME:]X,Y,X,Y...") from None
