"""The arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from masktrail.core import MasktrailError

if TYPE_CHECKING:
    from masktrail.results import Output

SAM = "facebook/sam2.1-hiera-tiny"
"""The default of `masktrail.models.sam2`, which is too slow to import for `--help`."""

Source = Annotated[
    str,
    typer.Argument(
        metavar="VIDEO", help="A video, a folder of images, an image, a camera index or a stream URL."
    ),
]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="RUN", help="The folder for the results.")]
Model = Annotated[
    str, typer.Option(metavar="NAME|DIR", help="A Hugging Face Hub name, or a trained or exported folder.")
]
Frames = Annotated[
    str,
    typer.Option(metavar="START:STOP[:STEP]", show_default=False, help="Only these frames, counted from 0."),
]
Formats = Annotated[
    list[str] | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="A file to make from the run. Repeatable.  [default: overlay, jsonl]",
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of a trained model. Repeatable."),
]
Explain = Annotated[
    bool, typer.Option("--explain", help="Draw what a trained model sees, in RUN/explain.png.")
]
Device = Annotated[
    str,
    typer.Option(
        metavar="D",
        help="auto, cpu, cuda, cuda:N, mps, torch-cpu, or an ONNX export's execution provider. "
        "Add :float32 for full precision.",
    ),
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with an interrupted run.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing run.")]


def output_of(folder: Path, formats: list[str] | None, resume: bool, overwrite: bool) -> "Output":
    from masktrail.results import Output

    names = [name for entry in formats or () for name in entry.split(",")]
    return Output(folder, names or Output.formats, resume, overwrite)


def settings_of(entries: list[str] | None) -> dict[str, str]:
    if bare := [entry for entry in entries or () if "=" not in entry]:
        raise MasktrailError(f"--set {bare[0]!r} is not of the form NAME=VALUE")
    return {name: value.strip() for name, _, value in (entry.partition("=") for entry in entries or ())}


def explainer(wanted: bool, model: str, kind: str, device: str) -> Callable[[Path], None]:
    """What `--explain` does to a finished run. A model that has nothing to show is refused now."""
    if not wanted:
        return lambda _: None
    from masktrail.explain import check_explainable, explain_run

    check_explainable(model, kind)
    return lambda run: typer.echo(f"  {explain_run(run, device)}")
