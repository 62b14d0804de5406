"""`masktrail demo`."""

from pathlib import Path

import typer

from masktrail.cli import options
from masktrail.cli.progress import progress_bar, show_summary


def demo(
    output: options.Folder = Path("masktrail-demo"),
    model: options.Model = options.SAM,
    device: options.Device = "auto",
) -> None:
    """Draw a clip of look-alikes crossing under a moving camera, and follow each from a box."""
    from masktrail.follow.demo import run_demo

    with progress_bar() as progress:
        summary, score = run_demo(output, progress, model=model, device=device)
    show_summary(summary)
    typer.echo(f"Mean IoU with the drawn masks: {score:.3f}. Open {output / 'overlay.mp4'} to watch.")
